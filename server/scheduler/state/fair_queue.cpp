#include "server/scheduler/state/fair_queue.h"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <vector>

namespace quarry::server {

void FairQueue::add(const Entry& entry) {
  if (const auto found = entries_.find(entry.job); found != entries_.end()) {
    const Entry& before = found->second;
    jobs_[before.owner][before.needs].erase({-before.priority, before.job});
  }
  entries_[entry.job] = entry;
  jobs_[entry.owner][entry.needs].emplace(-entry.priority, entry.job);
}

void FairQueue::offer(const Holdings& held, const std::function<Verdict(JobNumber)>& consider) {
  std::vector<std::tuple<double, JobNumber, std::string>> owners;
  for (auto& [owner, jobs] : jobs_) {
    std::erase_if(jobs, [](const auto& entry) { return entry.second.empty(); });
    if (jobs.empty()) continue;
    const auto first = std::ranges::min_element(jobs, {}, [](const auto& entry) { return *entry.second.begin(); });
    owners.emplace_back(share_of(owner, held), first->second.begin()->second, owner);
  }
  std::ranges::sort(owners);
  for (const auto& [share, first, owner] : owners) {
    if (offer_of_owner(jobs_[owner], consider)) return;
  }
}

bool FairQueue::offer_of_owner(ByNeeds& jobs, const std::function<Verdict(JobNumber)>& consider) {
  std::map<Place, std::set<Place>*> heads;
  for (auto& [needs, alike] : jobs) heads.emplace(*alike.begin(), &alike);
  while (!heads.empty()) {
    const auto [place, alike] = *heads.begin();
    heads.erase(heads.begin());
    const Verdict verdict = consider(place.second);
    if (verdict == Verdict::kTaken) return true;
    if (verdict == Verdict::kUnfit) continue;
    if (verdict == Verdict::kEmpty) {
      alike->erase(place);
      entries_.erase(place.second);
    }
    if (const auto next = alike->upper_bound(place); next != alike->end()) heads.emplace(*next, alike);
  }
  return false;
}

std::size_t FairQueue::jobs_of(const std::string& owner) const {
  if (!jobs_.contains(owner)) return 0;
  std::size_t count = 0;
  for (const auto& [needs, alike] : jobs_.at(owner)) count += alike.size();
  return count;
}

double FairQueue::share_of(const std::string& owner, const Holdings& held) const {
  return (held.contains(owner) ? held.at(owner) : 0) + (means_.contains(owner) ? means_.at(owner) : 0);
}

void FairQueue::account(const Holdings& held, Seconds elapsed) {
  const double kept = std::exp(-elapsed / std::chrono::hours(24));
  for (auto& [owner, mean] : means_) mean *= kept;
  for (const auto& [owner, ranks] : held) means_[owner] += (1 - kept) * ranks;
}

}  // namespace quarry::server

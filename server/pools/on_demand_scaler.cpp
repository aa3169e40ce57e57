#include "server/pools/on_demand_scaler.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "common/rpc/sha256.h"

namespace quarry::server {
namespace {

bool holds_task(const Demand& demand, const std::string& id) {
  return demand.is_busy.contains(id) && demand.is_busy.at(id);
}

}  // namespace

Scaler::Scaler(PoolRecipe recipe, Provider& provider, std::function<Demand()> demand, Clock clock)
    : recipe_(std::move(recipe)), provider_(provider), demand_(std::move(demand)), clock_(std::move(clock)) {}

void Scaler::step() try {
  // A cluster that runs none of these pools is not polled until one is needed.
  if (records_.empty() && (is_backing_off() || (!must_list_ && demand_().waiting_tasks == 0))) return;
  const std::vector<Allocation> live = provider_.list();
  must_list_ = false;
  const Demand demand = demand_();

  note_waiting(live);
  forget_ended(live, demand);
  int spare = 0;
  for (const Allocation& allocation : live) {
    Record& record = records_[allocation.id];
    note_proof(allocation.id, record, demand);
    cancel_if_absent(allocation, demand);
    if (!record.is_cancelled && !holds_task(demand, allocation.id)) ++spare;
  }
  shrink(live, spare - demand.waiting_tasks);
  grow(std::min(demand.waiting_tasks - spare, recipe_.max_pools - static_cast<int>(live.size())));
} catch (const std::exception& error) {
  back_off(error.what());
}

void Scaler::note_waiting(const std::vector<Allocation>& live) {
  const auto waiting = std::ranges::find(live, false, &Allocation::has_started);
  const std::string reason = waiting == live.end() ? "" : waiting->reason;
  if (!reason.empty() && reason != waiting_reason_)
    spdlog::info("pool {}: {} waits: {}", recipe_.name, waiting->id, reason);
  waiting_reason_ = reason;
}

void Scaler::forget_ended(const std::vector<Allocation>& live, const Demand& demand) {
  for (auto entry = records_.begin(); entry != records_.end();) {
    auto& [id, record] = *entry;
    if (std::ranges::count(live, id, &Allocation::id) > 0) {
      ++entry;
      continue;
    }
    note_proof(id, record, demand);
    if (!record.is_proven && !record.is_cancelled) back_off(id + " ended without taking a task; see its log");
    entry = records_.erase(entry);
  }
}

void Scaler::note_proof(const std::string& id, Record& record, const Demand& demand) {
  if (record.is_proven || !demand.is_busy.contains(id)) return;
  record.is_proven = holds_task(demand, id) || demand.waiting_tasks == 0;
  if (record.is_proven) back_off_ = Seconds::zero();
}

void Scaler::cancel_if_absent(const Allocation& allocation, const Demand& demand) {
  Record& record = records_[allocation.id];
  if (!allocation.has_started || record.is_cancelled || demand.is_busy.contains(allocation.id)) {
    record.absent_since.reset();
  } else if (!record.absent_since) {
    record.absent_since = clock_();
  } else if (clock_() - *record.absent_since >= kLongestAbsence) {
    cancel(allocation);
    back_off(fmt::format("{} runs but does not reach {}", allocation.id, recipe_.server));
  }
}

void Scaler::grow(int missing) {
  if (is_backing_off()) return;
  // After a failure, one pool at a time shows whether the fault has gone.
  if (back_off_ > Seconds::zero()) {
    const bool is_on_trial = std::ranges::any_of(
        records_, [](const auto& entry) { return !entry.second.is_proven && !entry.second.is_cancelled; });
    missing = std::min(missing, is_on_trial ? 0 : 1);
  }
  for (; missing > 0; --missing) {
    const std::string id = recipe_.family() + "-" + random_hex(4);
    // A request that fails may still have reached the cluster, which only the next listing shows.
    must_list_ = true;
    provider_.request(id);
    records_.try_emplace(id);
    spdlog::info("pool {}: asked for {}", recipe_.name, id);
  }
}

// Surplus requests are cancelled only after a delay, since a place in the cluster's queue is slow to get back.
void Scaler::shrink(const std::vector<Allocation>& live, int surplus) {
  if (surplus <= 0) return surplus_since_.reset();
  if (!surplus_since_) surplus_since_ = clock_();
  if (clock_() - *surplus_since_ < recipe_.idle) return;
  for (auto newest = live.rbegin(); newest != live.rend() && surplus > 0; ++newest) {
    if (newest->has_started || records_[newest->id].is_cancelled) continue;
    cancel(*newest);
    --surplus;
  }
}

void Scaler::cancel(const Allocation& allocation) {
  provider_.cancel(allocation);
  records_[allocation.id].is_cancelled = true;
  spdlog::info("pool {}: gave back {}", recipe_.name, allocation.id);
}

void Scaler::back_off(const std::string& reason) {
  // Pools that fail together double the back-off only once.
  if (!is_backing_off()) {
    back_off_ = std::min(2 * std::max(back_off_, recipe_.poll), kLongestBackOff);
    failed_at_ = clock_();
  }
  failure_ = reason;
  spdlog::warn("pool {}: {} (backing off for {:g} s)", recipe_.name, reason, back_off_.count());
}

}  // namespace quarry::server

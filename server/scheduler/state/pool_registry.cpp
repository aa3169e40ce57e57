#include "server/scheduler/state/pool_registry.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

#include "common/system/launch.h"
#include "server/refusal.h"

namespace quarry::server {
namespace {

void require_valid(const v1::Pool& pool) {
  if (pool.id().empty() || pool.ranks() == 0 || (!pool.grid().empty() && pool.grid_size() != 4)) {
    throw Refusal(Code::kInvalidArgument, "a pool has an id, at least one rank, and a grid of four numbers or none");
  }
  constexpr std::uint32_t kMostRanks = 1 << 20;
  const v1::RankGroup& group = pool.group();
  if (pool.ranks() > kMostRanks ||
      (pool.has_group() && (group.ranks() == 0 || group.index() >= pool.ranks() / group.ranks()))) {
    throw Refusal(Code::kInvalidArgument, fmt::format("a pool has at most {} ranks, and holds its groups", kMostRanks));
  }
  if (pool.version() != QUARRY_VERSION) {
    throw Refusal(
        Code::kFailedPrecondition,
        fmt::format("the pool {:?} runs {:?}, and the coordinator quarry " QUARRY_VERSION "; install one version",
                    pool.name(), pool.platform().build()));
  }
  if (pool.ByteSizeLong() > 4096) throw Refusal(Code::kInvalidArgument, "a pool's description has at most 4 KiB");
}

}  // namespace

void PoolRegistry::check_in(const v1::Pool& pool) {
  require_valid(pool);
  // A new pool may change the reason why a job waits.
  if (!entries_.contains(pool.id())) wakeups_.notify_watchers();
  Entry& entry = entries_[pool.id()];
  const bool is_superseded = entry.earlier_instances.contains(pool.instance());
  if (pool.id() == local_.id) {
    local_.has_called = true;
    local_.has_lone_ranks |= is_superseded;
    local_.failure = local_.has_lone_ranks ? kLoneRanks : "";
  }
  if (is_superseded) throw Refusal(Code::kFailedPrecondition, kLoneRanks);
  if (!entry.pool.instance().empty() && entry.pool.instance() != pool.instance()) {
    entry.earlier_instances.insert(entry.pool.instance());
  }
  // A split pool needs as long to stop as its slowest group.
  const double slowest = std::max(pool.has_group() ? entry.pool.checkpoint_seconds() : 0, pool.checkpoint_seconds());
  entry.pool = pool;
  entry.pool.clear_group();
  entry.pool.set_checkpoint_seconds(slowest);
  const v1::RankGroup& group = pool.group();
  if (entry.group_ranks != group.ranks() || group.index() >= entry.members.size()) regroup(entry, group.ranks());
  entry.members[group.index()].last_call = clock_();
}

void PoolRegistry::regroup(Entry& entry, std::uint32_t group_ranks) {
  entry.group_ranks = group_ranks;
  entry.members.assign(group_ranks == 0 ? 1 : entry.pool.ranks() / group_ranks, {.last_call = clock_()});
  entry.is_rejoining = false;
}

bool PoolRegistry::is_present(const Member& member) const {
  return member.waiting_call != 0 || clock_() - member.last_call <= timing_.lease;
}

bool PoolRegistry::is_connected(const Entry& entry) const {
  return std::ranges::any_of(entry.members, [&](const Member& member) { return is_present(member); });
}

void PoolRegistry::remove_disconnected() {
  std::erase_if(entries_, [&](const auto& entry) { return !is_connected(entry.second); });
}

std::uint64_t PoolRegistry::begin_waiting(const v1::Pool& pool) {
  check_in(pool);
  return entries_.at(pool.id()).members[pool.group().index()].waiting_call = ++acquire_calls_;
}

bool PoolRegistry::is_waiting(const v1::Pool& pool, std::uint64_t call) const {
  const auto found = entries_.find(pool.id());
  if (found == entries_.end()) return false;
  const std::vector<Member>& members = found->second.members;
  return pool.group().index() < members.size() && members[pool.group().index()].waiting_call == call;
}

void PoolRegistry::end_waiting(const v1::Pool& pool, std::uint64_t call) {
  if (!is_waiting(pool, call)) return;
  check_in(pool);
  entries_.at(pool.id()).members[pool.group().index()].waiting_call = 0;
}

void PoolRegistry::split(const std::string& id, std::uint32_t group_ranks) { regroup(entries_.at(id), group_ranks); }

std::uint32_t PoolRegistry::group_ranks(const std::string& id) const {
  const auto found = entries_.find(id);
  return found == entries_.end() ? 0 : found->second.group_ranks;
}

void PoolRegistry::rejoin(const std::string& id) {
  if (group_ranks(id) > 0 && !std::exchange(entries_.at(id).is_rejoining, true)) wakeups_.notify_pools();
}

bool PoolRegistry::is_rejoining(const std::string& id) const {
  if (group_ranks(id) == 0) return false;
  const Entry& entry = entries_.at(id);
  return entry.is_rejoining ||
         !std::ranges::all_of(entry.members, [&](const Member& member) { return is_present(member); });
}

const v1::Pool* PoolRegistry::find(const std::string& id) const {
  const auto found = entries_.find(id);
  return found == entries_.end() ? nullptr : &found->second.pool;
}

void PoolRegistry::local_pool_starts(const std::string& id) {
  // The failure of the previous start stays visible until this one calls.
  local_ = {.id = id, .failure = local_.failure};
}

void PoolRegistry::local_pool_stops() {
  local_.is_stopping = true;
  wakeups_.notify_pools();
}

bool PoolRegistry::local_pool_ended(const std::string& log_tail) {
  const bool was_stopping = std::exchange(local_.is_stopping, true);
  entries_.erase(local_.id);
  if (!local_.has_called && !was_stopping) local_.failure = log_tail;
  wakeups_.notify_all();
  return was_stopping;
}

void PoolRegistry::note_held_back(const std::string& name, const std::string& reason) {
  if (std::exchange(held_back_[name], reason) != reason) wakeups_.notify_watchers();
}

std::string PoolRegistry::why_held_back(const std::string& name) const {
  std::vector<std::string> reasons;
  for (const auto& [own_name, reason] : held_back_) {
    if (reason.empty() || (!name.empty() && name != own_name)) continue;
    reasons.push_back(fmt::format("the cluster holds back the pool {}: {}", own_name, reason));
  }
  return fmt::to_string(fmt::join(reasons, "; "));
}

}  // namespace quarry::server

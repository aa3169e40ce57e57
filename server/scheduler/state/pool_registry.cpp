#include "server/scheduler/state/pool_registry.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <vector>

#include "common/system/launch.h"
#include "server/refusal.h"

namespace quarry::server {
namespace {

void require_valid(const v1::Pool& pool) {
  if (pool.id().empty() || pool.ranks() == 0 || (!pool.grid().empty() && pool.grid_size() != 4)) {
    throw Refusal(Code::kInvalidArgument, "a pool has an id, at least one rank, and a grid of four numbers or none");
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
  entry.pool = pool;
  entry.last_call = clock_();
}

bool PoolRegistry::is_connected(const Entry& entry) const {
  return entry.is_idle() || clock_() - entry.last_call <= timing_.lease;
}

void PoolRegistry::remove_disconnected() {
  std::erase_if(entries_, [&](const auto& entry) { return !is_connected(entry.second); });
}

std::uint64_t PoolRegistry::begin_waiting(const v1::Pool& pool) {
  check_in(pool);
  return entries_.at(pool.id()).waiting_call = ++acquire_calls_;
}

bool PoolRegistry::is_waiting(const std::string& id, std::uint64_t call) const {
  const auto found = entries_.find(id);
  return found != entries_.end() && found->second.waiting_call == call;
}

void PoolRegistry::end_waiting(const v1::Pool& pool, std::uint64_t call) {
  if (!is_waiting(pool.id(), call)) return;
  check_in(pool);
  entries_.at(pool.id()).waiting_call = 0;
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

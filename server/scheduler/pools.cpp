// What the coordinator knows of pools.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <utility>

#include "common/system/launch.h"
#include "server/refusal.h"
#include "server/scheduler/coordinator.h"

namespace quarry::server {

v1::ListPoolsResponse Coordinator::list_pools() {
  const Lock lock(mutex_);
  v1::ListPoolsResponse response;
  for (const auto& [id, known] : pools_) {
    if (!is_present(known)) continue;
    v1::PoolStatus& status = *response.add_pools();
    *status.mutable_pool() = known.pool;
    if (const auto task = task_held_by(id)) status.set_job_id(live(leases_.at(*task).job).id);
  }
  response.set_local_pool_failure(local_.failure);
  response.set_disk_failure(disk_failure());
  response.set_held_back(why_held_back());
  return response;
}

void Coordinator::local_pool_starts(const std::string& id) {
  const Lock lock(mutex_);
  local_.id = id;
  local_.heard = false;
  local_.has_lone_ranks = false;
  local_.stopping = false;
}

bool Coordinator::local_pool_stops() {
  const Lock lock(mutex_);
  local_.stopping = true;
  work_queued_.notify_all();
  return task_held_by(local_.id).has_value();
}

void Coordinator::local_pool_ended(const std::string& last_words) {
  const Lock lock(mutex_);
  const bool expected = std::exchange(local_.stopping, true);
  pools_.erase(local_.id);
  if (!local_.heard && !expected) local_.failure = last_words;
  announce_work();
  const std::optional<TaskId> held = task_held_by(local_.id);
  if (!held) return;
  if (expected) {
    requeue(store_.task(*held).value());
  } else {
    lose(store_.task(*held).value(), last_words);
  }
}

Seconds Coordinator::local_checkpoint_time() {
  const Lock lock(mutex_);
  return Seconds(pools_.contains(local_.id) ? pools_[local_.id].pool.checkpoint_seconds() : 0);
}

void Coordinator::note_held_back(const std::string& name, const std::string& reason) {
  const Lock lock(mutex_);
  if (std::exchange(held_back_[name], reason) != reason) status_changed_.notify_all();
}

std::string Coordinator::why_held_back(const std::string& name) const {
  std::vector<std::string> reasons;
  for (const auto& [own_name, reason] : held_back_) {
    if (reason.empty() || (!name.empty() && name != own_name)) continue;
    reasons.push_back(fmt::format("the cluster holds back the pool {}: {}", own_name, reason));
  }
  return fmt::to_string(fmt::join(reasons, "; "));
}

Coordinator::KnownPool& Coordinator::hear(const v1::Pool& pool) {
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
  // A new pool may change why a job waits.
  if (!pools_.contains(pool.id())) status_changed_.notify_all();
  KnownPool& known = pools_[pool.id()];
  const bool is_twin = known.earlier_instances.contains(pool.instance());
  if (pool.id() == local_.id) {
    local_.heard = true;
    local_.has_lone_ranks |= is_twin;
    local_.failure = local_.has_lone_ranks ? kLoneRanks : "";
  }
  if (is_twin) throw Refusal(Code::kFailedPrecondition, kLoneRanks);
  if (!known.pool.instance().empty() && known.pool.instance() != pool.instance()) {
    known.earlier_instances.insert(known.pool.instance());
  }
  known.pool = pool;
  known.heard = clock_();
  return known;
}

bool Coordinator::is_present(const KnownPool& known) const {
  return known.waiting_call != 0 || clock_() - known.heard <= timing_.lease;
}

bool Coordinator::is_dismissed(const std::string& pool) {
  const Lock lock(mutex_);
  return local_.stopping && pool == local_.id;
}

}  // namespace quarry::server

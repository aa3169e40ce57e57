#pragma once

#include <cstdint>
#include <map>
#include <ranges>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "quarry/v1/pool.pb.h"
#include "server/scheduler/state/timing.h"
#include "server/scheduler/state/wakeups.h"

namespace quarry::server {

/// The pools that have called recently, the state of the coordinator's own local pool, and the reasons why clusters
/// have not started other pools. None of this is stored: after a restart, a pool is known from its next call.
class PoolRegistry {
 public:
  PoolRegistry(Wakeups& wakeups, Timing timing, Clock clock)
      : wakeups_(wakeups), timing_(timing), clock_(std::move(clock)) {}

  /// Records a call from the pool or one of its groups. Throws Refusal if its description is invalid, if it runs
  /// another version, or if a newer process has taken its id.
  void check_in(const v1::Pool& pool);
  void remove_disconnected();

  /// Checks the pool or its group in, and marks it as idle. Returns a number for this AcquireTask call.
  std::uint64_t begin_waiting(const v1::Pool& pool);
  /// False once the pool has gone, or has given up on the call and made a newer one.
  [[nodiscard]] bool is_waiting(const v1::Pool& pool, std::uint64_t call) const;
  void end_waiting(const v1::Pool& pool, std::uint64_t call);

  /// Records that the pool has been told to split into groups of so many ranks.
  void split(const std::string& id, std::uint32_t group_ranks);
  /// The ranks of each of its groups, or 0 if the pool is whole or unknown.
  [[nodiscard]] std::uint32_t group_ranks(const std::string& id) const;
  /// The pool's groups get no more tasks, until it has called as a whole.
  void rejoin(const std::string& id);
  /// It is also true if a group has stopped calling. That group is waiting for the others, and can take no task.
  [[nodiscard]] bool is_rejoining(const std::string& id) const;

  /// The whole pool, or null if it is unknown.
  [[nodiscard]] const v1::Pool* find(const std::string& id) const;
  /// A view of the pools that are idle or have called within a lease's time.
  [[nodiscard]] auto connected() const {
    return entries_ | std::views::values |
           std::views::filter([this](const Entry& entry) { return is_connected(entry); }) |
           std::views::transform(&Entry::pool);
  }
  /// A view of the whole pools that are waiting for a task.
  [[nodiscard]] auto idle() const {
    return entries_ | std::views::values | std::views::filter(&Entry::is_idle) | std::views::transform(&Entry::pool);
  }

  void local_pool_starts(const std::string& id);
  void local_pool_stops();
  /// Returns whether the pool had been told to stop.
  bool local_pool_ended(const std::string& log_tail);
  [[nodiscard]] const std::string& local_id() const { return local_.id; }
  /// Why the local pool cannot start, or empty.
  [[nodiscard]] const std::string& local_failure() const { return local_.failure; }
  /// Whether this is the local pool, and it has been told to stop.
  [[nodiscard]] bool is_dismissed(const std::string& id) const { return local_.is_stopping && id == local_.id; }

  /// Records why a cluster has not started the pools of this name. An empty reason clears it.
  void note_held_back(const std::string& name, const std::string& reason);
  /// The reason for the pools of one name, or all reasons if the name is empty.
  [[nodiscard]] std::string why_held_back(const std::string& name = {}) const;

 private:
  /// A whole pool, or one group of a split pool.
  struct Member {
    Time last_call;
    /// The number of its latest AcquireTask while that call waits, and otherwise 0.
    std::uint64_t waiting_call = 0;
  };

  struct Entry {
    v1::Pool pool;
    /// It is 0 for a whole pool.
    std::uint32_t group_ranks = 0;
    std::vector<Member> members{};
    bool is_rejoining = false;
    /// The processes that used this id before the current one.
    std::set<std::string> earlier_instances{};

    [[nodiscard]] bool is_idle() const { return group_ranks == 0 && members.front().waiting_call != 0; }
  };

  struct Local {
    std::string id;
    bool has_called = false;
    bool is_stopping = false;
    /// Its ranks have called as separate programs under one id, as happens with the wrong MPI launcher.
    bool has_lone_ranks = false;
    std::string failure{};
  };

  void regroup(Entry& entry, std::uint32_t group_ranks);
  [[nodiscard]] bool is_present(const Member& member) const;
  [[nodiscard]] bool is_connected(const Entry& entry) const;

  Wakeups& wakeups_;
  const Timing timing_;
  const Clock clock_;

  std::map<std::string, Entry> entries_;
  std::uint64_t acquire_calls_ = 0;
  Local local_;
  std::map<std::string, std::string> held_back_;
};

}  // namespace quarry::server

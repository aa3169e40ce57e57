// Decides when to ask a cluster for pools, and when to give them back. It has no thread and no network of its own.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "server/clock.h"
#include "server/pools/on_demand_recipe.h"
#include "server/pools/provider.h"

namespace quarry::server {

/// What the coordinator knows at one moment.
struct Demand {
  /// The queued tasks that one of the recipe's pools could take.
  int waiting_tasks = 0;
  /// For the id of each connected pool, whether it holds a task.
  std::map<std::string, bool> is_busy;
};

/// Keeps one spare pool, started or not, for each waiting task, up to the recipe's cap. Idle pools leave by themselves.
class Scaler {
 public:
  static constexpr Seconds kLongestBackOff{1800};
  /// How long a started pool may stay away from the coordinator.
  static constexpr Seconds kLongestAbsence{600};

  Scaler(PoolRecipe recipe, Provider& provider, std::function<Demand()> demand, Clock clock);

  /// Call it once in each polling interval. An error is logged, and lengthens the back-off.
  void step();
  /// Why a pool that is wanted has not started, or empty.
  [[nodiscard]] std::string why_held_back() const { return is_backing_off() ? failure_ : waiting_reason_; }

 private:
  struct Record {
    /// The pool is known to work: it has held a task, or has connected when there was none to take.
    bool is_proven = false;
    bool is_cancelled = false;
    std::optional<Time> absent_since;
  };

  void note_waiting(const std::vector<Allocation>& live);
  void forget_ended(const std::vector<Allocation>& live, const Demand& demand);
  void note_proof(const std::string& id, Record& record, const Demand& demand);
  void cancel_if_absent(const Allocation& allocation, const Demand& demand);
  void grow(int missing);
  void shrink(const std::vector<Allocation>& live, int surplus);
  void cancel(const Allocation& allocation);
  void back_off(const std::string& reason);
  [[nodiscard]] bool is_backing_off() const { return clock_() - failed_at_ < back_off_; }

  PoolRecipe recipe_;
  Provider& provider_;
  std::function<Demand()> demand_;
  Clock clock_;

  std::map<std::string, Record> records_;
  /// This is set while the cluster may hold pools that have no record here.
  bool must_list_ = true;
  std::optional<Time> surplus_since_;
  std::string waiting_reason_;
  std::string failure_;
  Time failed_at_;
  Seconds back_off_{0};
};

}  // namespace quarry::server

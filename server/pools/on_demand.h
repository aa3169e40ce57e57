#pragma once

#include <thread>
#include <vector>

#include "server/pools/on_demand_recipe.h"

namespace quarry::server {

class Coordinator;

/// Asks clusters for pools as the queue grows. Each recipe has a thread, so a slow cluster delays nothing else.
/// The destructor cancels calls to the clusters, and leaves the pools running for the next coordinator.
class PoolsOnDemand {
 public:
  PoolsOnDemand(Coordinator& coordinator, const std::vector<PoolRecipe>& recipes);

 private:
  std::vector<std::jthread> threads_;
};

}  // namespace quarry::server

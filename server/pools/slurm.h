#pragma once

#include <memory>
#include <stop_token>

#include "server/pools/on_demand_recipe.h"
#include "server/pools/provider.h"

namespace quarry::server {

/// Starts pools as this user's batch jobs, each named by its id. `stop` cancels a call.
std::unique_ptr<Provider> slurm_provider(const PoolRecipe& recipe, const std::stop_token& stop);

}  // namespace quarry::server

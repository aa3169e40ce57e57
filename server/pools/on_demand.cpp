#include "server/pools/on_demand.h"

#include <condition_variable>
#include <limits>
#include <mutex>

#include "server/pools/kubernetes.h"
#include "server/pools/on_demand_scaler.h"
#include "server/pools/slurm.h"
#include "server/scheduler/coordinator.h"
#include "server/text.h"

namespace quarry::server {
namespace {

Demand demand_for(const PoolRecipe& recipe, Coordinator& coordinator) {
  v1::Pool like;
  like.set_name(recipe.name);
  like.set_ranks(recipe.ranks());
  like.set_device(recipe.on_gpu ? v1::Pool::DEVICE_CUDA : v1::Pool::DEVICE_CPU);
  like.set_memory_per_rank(recipe.memory_per_rank.value_or(std::numeric_limits<std::int64_t>::max()));
  if (recipe.time_limit) like.set_seconds_left(Seconds(*recipe.time_limit).count());

  // Pools are listed first, so a task taken between the two calls is missed for one poll instead of counted twice.
  Demand demand;
  const v1::ListPoolsResponse connected = coordinator.list_pools();
  for (const v1::PoolStatus& status : connected.pools()) demand.is_busy[status.pool().id()] = !status.job_id().empty();
  demand.waiting_tasks = coordinator.waiting_tasks(like, recipe.max_pools);
  return demand;
}

void follow_queue(const std::stop_token& stop, const PoolRecipe& recipe, Coordinator& coordinator) {
  const std::unique_ptr<Provider> provider = std::holds_alternative<SlurmSettings>(recipe.cluster)
                                                 ? slurm_provider(recipe, stop)
                                                 : kubernetes_provider(recipe, stop);
  Scaler scaler(recipe, *provider, [&] { return demand_for(recipe, coordinator); }, std::chrono::steady_clock::now);
  std::mutex mutex;
  std::condition_variable_any alarm;
  std::unique_lock lock(mutex);
  do {
    scaler.step();
    coordinator.note_held_back(recipe.name, valid_utf8(scaler.why_held_back()));
  } while (!alarm.wait_for(lock, stop, recipe.poll, [&] { return stop.stop_requested(); }));
}

}  // namespace

PoolsOnDemand::PoolsOnDemand(Coordinator& coordinator, const std::vector<PoolRecipe>& recipes) {
  for (const PoolRecipe& recipe : recipes) threads_.emplace_back(follow_queue, recipe, std::ref(coordinator));
}

}  // namespace quarry::server

# The state and the rules, without a network.
add_library(quarry_coordinator STATIC
  scheduler/coordinator.cpp
  scheduler/state/fair_queue.cpp scheduler/state/job_catalog.cpp scheduler/state/job_queue.cpp
  scheduler/state/lease_table.cpp scheduler/state/pool_registry.cpp scheduler/state/step_keys.cpp
  scheduler/state/wakeups.cpp
  scheduler/admin/disk_monitor.cpp scheduler/admin/garbage_collector.cpp scheduler/admin/snapshots.cpp
  scheduler/admin/token_registry.cpp
  scheduler/tasks/committer.cpp scheduler/tasks/dispatcher.cpp scheduler/tasks/ensemble_feeder.cpp
  scheduler/tasks/lease_policy.cpp scheduler/tasks/result_cache.cpp scheduler/tasks/split_policy.cpp
  scheduler/jobs/admission.cpp scheduler/jobs/differences.cpp scheduler/jobs/job_control.cpp
  scheduler/jobs/job_statuses.cpp scheduler/jobs/listings.cpp scheduler/jobs/submission.cpp
  scheduler/jobs/task_planner.cpp scheduler/jobs/watchers.cpp
  store/blob_store.cpp store/collections.cpp store/database.cpp store/reserve.cpp
  store/store.cpp
  store/store_admin.cpp store/store_results.cpp store/store_tasks.cpp store/store_views.cpp store/token.cpp)
target_link_libraries(quarry_coordinator
  PUBLIC quarry_schema quarry_sha256 quarry_system spdlog::spdlog
  PRIVATE quarry_rpc Boost::headers OpenSSL::Crypto PkgConfig::SQLITE)
# All its files go into one unity file, since a second would parse the same headers for very little code.
set_target_properties(quarry_coordinator PROPERTIES UNITY_BUILD_BATCH_SIZE 0)

add_library(quarry_listener STATIC services/gate.cpp services/listener.cpp services/services.cpp)
target_link_libraries(quarry_listener
  PUBLIC quarry_coordinator quarry_rpc Boost::headers
  PRIVATE quarry_job_file ${GRPC_REFLECTION})

add_subdirectory(pools)
add_subdirectory(web)

add_executable(quarry-server config.cpp log.cpp main.cpp serve.cpp pools/local_pool.cpp pools/pool_process.cpp)
target_link_libraries(quarry-server PRIVATE
  quarry_listener quarry_on_demand quarry_launch quarry_web CLI11::CLI11 nlohmann_json::nlohmann_json
  tomlplusplus::tomlplusplus Threads::Threads)

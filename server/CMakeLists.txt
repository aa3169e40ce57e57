# The state and the rules, without a network.
add_library(quarry_coordinator STATIC
  scheduler/admin.cpp scheduler/choice.cpp scheduler/commits.cpp scheduler/control.cpp scheduler/coordinator.cpp
  scheduler/ensembles.cpp scheduler/fair_queue.cpp scheduler/jobs.cpp scheduler/known_steps.cpp scheduler/leases.cpp
  scheduler/admission.cpp scheduler/pools.cpp scheduler/scans.cpp scheduler/step_keys.cpp scheduler/submission.cpp
  scheduler/differences.cpp scheduler/growth.cpp scheduler/views.cpp
  store/blob_store.cpp store/collections.cpp store/database.cpp store/reserve.cpp
  store/store.cpp
  store/store_admin.cpp store/store_results.cpp store/store_tasks.cpp store/store_views.cpp store/token.cpp)
target_link_libraries(quarry_coordinator
  PUBLIC quarry_schema quarry_sha256 quarry_system spdlog::spdlog
  PRIVATE quarry_rpc Boost::headers OpenSSL::Crypto PkgConfig::SQLITE)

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

find_package(Boost REQUIRED)
find_package(SQLite3 REQUIRED)

# The state and the rules, without a network.
add_library(quarry_coordinator STATIC
  scheduler/commits.cpp scheduler/coordinator.cpp scheduler/jobs.cpp scheduler/leases.cpp scheduler/pools.cpp
  scheduler/submission.cpp
  store/blob_store.cpp store/database.cpp store/pending_file.cpp store/store.cpp store/token.cpp)
target_link_libraries(quarry_coordinator
  PUBLIC quarry_schema quarry_sha256 spdlog::spdlog
  PRIVATE quarry_rpc Boost::headers OpenSSL::Crypto SQLite::SQLite3)

add_library(quarry_listener STATIC services/listener.cpp services/services.cpp)
target_link_libraries(quarry_listener PUBLIC quarry_coordinator quarry_rpc Boost::headers)

add_executable(quarry-server main.cpp serve.cpp pools/child.cpp pools/local_pool.cpp)
target_link_libraries(quarry-server PRIVATE quarry_listener quarry_launch CLI11::CLI11 Threads::Threads)

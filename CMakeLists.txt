cmake_minimum_required(VERSION 3.25)
project(quarry VERSION 0.1.0 LANGUAGES C CXX)

include(cmake/settings.cmake)
include(cmake/cuda.cmake)

add_subdirectory(proto)
add_subdirectory(kernels)
add_subdirectory(worker)
add_subdirectory(server)
add_subdirectory(client)

add_custom_target(programs)
add_dependencies(programs quarry quarry-server quarry-worker quarry-bench)
if(QUARRY_CUDA)
  add_dependencies(programs quarry-worker-cuda quarry-bench-cuda)
endif()

option(QUARRY_TESTS "Build the tests" ON)
if(QUARRY_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

cmake_minimum_required(VERSION 3.25)
project(quarry VERSION 0.2.0 DESCRIPTION "A service for lattice gauge theory" LANGUAGES C CXX)

option(QUARRY_CLIENT_ONLY "Build only the quarry command, which needs no MPI" OFF)

include(cmake/settings.cmake)
include(cmake/dependencies.cmake)

add_subdirectory(common)
add_subdirectory(kernels/formats)
set(programs quarry)

if(NOT QUARRY_CLIENT_ONLY)
  include(cmake/cuda.cmake)
  include(cmake/kernel_targets.cmake)
  add_subdirectory(kernels)
  add_subdirectory(worker)
  add_subdirectory(server)
  list(APPEND programs quarry-server quarry-worker quarry-bench)
  if(QUARRY_CUDA)
    list(APPEND programs quarry-worker-cuda quarry-bench-cuda)
  endif()
endif()
add_subdirectory(client)

add_custom_target(programs)
add_dependencies(programs ${programs})
include(cmake/install.cmake)

option(QUARRY_TESTS "Build the tests" ON)
if(QUARRY_TESTS AND NOT QUARRY_CLIENT_ONLY)
  enable_testing()
  add_subdirectory(tests)
endif()

find_package(GTest REQUIRED)

set(test_seconds 600)
if(QUARRY_SANITIZE)
  set(test_seconds 3600)
endif()

# quarry_test(NAME SOURCES ... LIBRARIES ...) makes a GoogleTest program, which CTest runs whole.
# It finds the programs in QUARRY_BIN_DIR.
function(quarry_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} GTest::gmock GTest::gtest_main)
  target_compile_options(${name} PRIVATE -O0)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT ${test_seconds} ENVIRONMENT QUARRY_BIN_DIR=${PROJECT_BINARY_DIR}/bin)
endfunction()

# Runs a program on ranks of one thread each, however few the cores.
function(quarry_mpi_test name program ranks)
  add_test(NAME ${name} COMMAND on_ranks ${ranks} $<TARGET_FILE:${program}> ${ARGN})
  set_tests_properties(${name} PROPERTIES TIMEOUT ${test_seconds} ENVIRONMENT OMP_NUM_THREADS=1)
endfunction()

add_subdirectory(support)
add_subdirectory(system)
add_subdirectory(formats)
add_subdirectory(common)
add_subdirectory(kernels)
add_subdirectory(worker)
add_subdirectory(server)
add_subdirectory(client)
add_subdirectory(end_to_end)
add_subdirectory(benchmarks)

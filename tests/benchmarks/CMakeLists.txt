add_executable(service_load service_load.cpp)
target_link_libraries(service_load PRIVATE quarry_rpc quarry_test_support)
set_target_properties(service_load PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)

add_library(slow_link MODULE slow_link.cpp)
target_link_libraries(slow_link PRIVATE MPI::MPI_CXX)
set_target_properties(slow_link PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)

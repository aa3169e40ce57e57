add_library(quarry_test_support STATIC process.cpp relay.cpp)
target_link_libraries(quarry_test_support PUBLIC fmt::fmt)
target_compile_options(quarry_test_support PRIVATE -O0)

add_executable(on_ranks on_ranks.cpp)
target_link_libraries(on_ranks PRIVATE quarry_launch)
set_target_properties(on_ranks PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)

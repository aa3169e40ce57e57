add_library(quarry_system STATIC atomic_file.cpp descriptor.cpp process.cpp side_thread.cpp)
target_link_libraries(quarry_system PUBLIC Threads::Threads)

add_library(quarry_launch STATIC launch.cpp)
target_link_libraries(quarry_launch PUBLIC quarry_system)
target_compile_definitions(quarry_launch PRIVATE QUARRY_MPIEXEC="${MPIEXEC_EXECUTABLE}")

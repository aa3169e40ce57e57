add_library(quarry_system STATIC atomic_file.cpp descriptor.cpp process.cpp)

add_library(quarry_launch STATIC launch.cpp)
target_link_libraries(quarry_launch PUBLIC quarry_system)
target_compile_definitions(quarry_launch PRIVATE QUARRY_MPIEXEC="${MPIEXEC_EXECUTABLE}")

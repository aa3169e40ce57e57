add_library(quarry_launch STATIC launch.cpp spawn.cpp)
target_compile_definitions(quarry_launch PRIVATE QUARRY_MPIEXEC="${MPIEXEC_EXECUTABLE}")

add_library(quarry_launch STATIC launch.cpp spawn.cpp)

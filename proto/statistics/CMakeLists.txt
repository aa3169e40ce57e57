add_library(quarry_statistics STATIC gamma_method.cpp timeline.cpp)

add_library(quarry_statistics STATIC distinct_configurations.cpp gamma_method.cpp timeline.cpp)

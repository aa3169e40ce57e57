add_library(quarry_on_demand STATIC
  kubernetes.cpp kubernetes_api.cpp kubernetes_job.cpp on_demand.cpp on_demand_recipe.cpp on_demand_scaler.cpp
  slurm.cpp slurm_command.cpp)
target_link_libraries(quarry_on_demand
  PUBLIC quarry_coordinator nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus
  PRIVATE quarry_launch quarry_rpc Boost::headers CURL::libcurl Threads::Threads)

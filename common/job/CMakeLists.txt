add_library(quarry_schema STATIC
  admission.cpp changes.cpp defaults.cpp fermion_keys.cpp hmc_keys.cpp complete_quark_step.cpp complete_step.cpp
  conventions.cpp cost.cpp dependencies.cpp duration.cpp ensemble.cpp facts.cpp find_files.cpp fit.cpp group.cpp
  history.cpp memory.cpp pace.cpp provenance.cpp quarks.cpp rules.cpp scan.cpp spelling.cpp)
target_link_libraries(quarry_schema PUBLIC quarry_messages PRIVATE quarry_sha256 Boost::headers nlohmann_json::nlohmann_json)

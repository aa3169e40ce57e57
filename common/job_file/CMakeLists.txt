add_library(quarry_job_file STATIC
  hints.cpp job_text.cpp overrides.cpp read_job.cpp scan_rows.cpp syntax.cpp write_job.cpp)
target_link_libraries(quarry_job_file PUBLIC quarry_schema tomlplusplus::tomlplusplus
  PRIVATE Boost::headers nlohmann_json::nlohmann_json)

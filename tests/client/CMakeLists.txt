add_subdirectory(job_file)

quarry_test(client_test
  SOURCES analysis_test.cpp derived_test.cpp files_test.cpp options_test.cpp output_test.cpp
  LIBRARIES quarry_commands)

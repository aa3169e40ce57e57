quarry_test(job_file_test SOURCES input_files_test.cpp job_file_test.cpp scan_file_test.cpp
  LIBRARIES quarry_load_job quarry_sample_files)

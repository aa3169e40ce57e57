quarry_test(system_test SOURCES atomic_file_test.cpp process_test.cpp side_thread_test.cpp LIBRARIES quarry_system)

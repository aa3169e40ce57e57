quarry_test(end_to_end_test
  SOURCES local_test.cpp remote_test.cpp
  LIBRARIES quarry_launch quarry_test_support nlohmann_json::nlohmann_json)

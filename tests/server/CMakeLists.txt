add_subdirectory(pools)

quarry_test(server_test
  SOURCES access_test.cpp ensembles_test.cpp growth_test.cpp jobs_test.cpp leases_test.cpp program_test.cpp scans_test.cpp
          scheduling_test.cpp splitting_test.cpp storage_test.cpp
  LIBRARIES quarry_coordinator quarry_rpc quarry_test_support)
add_dependencies(server_test quarry-server)

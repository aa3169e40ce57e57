quarry_test(schema_test
  SOURCES admission_test.cpp axes_test.cpp defaults_test.cpp duration_test.cpp fit_test.cpp hmc_test.cpp named_fields_test.cpp
          pace_test.cpp program_test.cpp quarks_test.cpp step_definition_test.cpp weighted_sum_test.cpp
  LIBRARIES quarry_schema)

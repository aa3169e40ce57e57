quarry_test(on_demand_test
  SOURCES providers_test.cpp scaler_test.cpp
  LIBRARIES quarry_on_demand quarry_test_support)

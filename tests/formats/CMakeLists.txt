find_package(rapidcheck REQUIRED)

add_library(quarry_sample_files STATIC sample_files.cpp)
target_link_libraries(quarry_sample_files PUBLIC quarry_formats fmt::fmt PRIVATE ZLIB::ZLIB)

quarry_test(formats_test
  SOURCES gauge_reader_test.cpp hdf5_test.cpp ildg_test.cpp link_inspector_test.cpp round_trip_test.cpp
  LIBRARIES quarry_sample_files HDF5::HDF5 rapidcheck)

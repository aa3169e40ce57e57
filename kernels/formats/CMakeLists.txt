add_library(quarry_formats STATIC
  common_order.cpp file_source.cpp gauge_reader.cpp gauge_writer.cpp hdf5.cpp hdf5_blocks.cpp hdf5_field_file.cpp
  hdf5_library.cpp hdf5_node.cpp hdf5_writer.cpp ildg.cpp ildg_writer.cpp isolation.cpp last_row.cpp lime.cpp
  link_inspector.cpp milc.cpp nersc.cpp openqcd.cpp part_writer.cpp photon_reader.cpp propagator_writer.cpp
  provenance.cpp rotated_sums.cpp scratch_file.cpp time_slices.cpp)
# The loops over a file's bytes need the vectoriser.
target_compile_options(quarry_formats PRIVATE -ftree-vectorize)
target_link_libraries(quarry_formats PUBLIC quarry_system PRIVATE HDF5::HDF5 ZLIB::ZLIB fmt::fmt)

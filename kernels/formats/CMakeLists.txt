find_package(ZLIB REQUIRED GLOBAL)

add_library(quarry_formats STATIC
  common_order.cpp file_source.cpp gauge_reader.cpp ildg.cpp ildg_writer.cpp last_row.cpp lime.cpp milc.cpp nersc.cpp
  rotated_sums.cpp)
# The loops over a file's bytes need the vectoriser.
target_compile_options(quarry_formats PRIVATE -ftree-vectorize)
target_link_libraries(quarry_formats PRIVATE ZLIB::ZLIB fmt::fmt)

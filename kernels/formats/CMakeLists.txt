find_package(ZLIB REQUIRED GLOBAL)

add_library(quarry_formats STATIC
  common_order.cpp file_source.cpp gauge_reader.cpp ildg.cpp ildg_writer.cpp last_row.cpp lime.cpp milc.cpp nersc.cpp)
target_link_libraries(quarry_formats PRIVATE ZLIB::ZLIB fmt::fmt)

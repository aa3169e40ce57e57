// What the writers of HDF5 fields share. The numbers and the library's own structures all have checksums, and nothing
// has a time.
#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "kernels/formats/hdf5_library.h"

namespace quarry::formats::hdf5 {

Handle create_file(const std::string& path);
/// Of complex numbers, whose parts have 32 or 64 bits.
Handle create_dataset(hid_t file, const char* name, int bits, std::span<const hsize_t> shape,
                      std::span<const hsize_t> chunk);

void set_attribute(hid_t owner, const char* name, const std::string& text);
/// An empty shape is that of one number.
void set_attribute(hid_t owner, const char* name, const std::vector<hsize_t>& shape,
                   std::span<const std::int64_t> values);
void set_attribute(hid_t owner, const char* name, const std::vector<double>& values);

void explaining_errors(const auto& work) {
  try {
    work();
  } catch (const LibraryError& error) {
    throw std::runtime_error(fmt::format("cannot write an HDF5 scratch file: {}", error.what()));
  }
}

}  // namespace quarry::formats::hdf5

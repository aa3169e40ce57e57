#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>

#include "kernels/formats/hdf5_blocks.h"
#include "kernels/formats/scratch_file.h"

namespace quarry::formats::hdf5 {

/// Writes an HDF5 file with one complex dataset, such as links or a propagator. The numbers and the metadata all have
/// checksums. The library seeks, so the file is built in a scratch file. Faults throw std::runtime_error.
class FieldFile {
 public:
  /// Each block becomes a chunk. `describe` sets the dataset's attributes.
  FieldFile(const std::filesystem::path& scratch_folder, const std::string& dataset, int bits, Blocks blocks,
            const std::function<void(Node&)>& describe);

  [[nodiscard]] std::size_t reals_per_block() const { return blocks_.reals_per_block(); }
  /// Appends a whole number of blocks.
  void write(std::span<const double> values);
  /// Call it after the last block. It may be repeated.
  void send_to(const ByteSink& sink);

 private:
  Blocks blocks_;
  Node file_;
  Node dataset_;
  ScratchFile scratch_;
};

}  // namespace quarry::formats::hdf5

#include "kernels/formats/hdf5_field_file.h"

#include <fmt/format.h>

#include <utility>

namespace quarry::formats::hdf5 {
namespace {

void explaining_errors(const std::function<void()>& work) {
  try {
    work();
  } catch (const LibraryError& error) {
    throw std::runtime_error(fmt::format("cannot write an HDF5 scratch file: {}", error.what()));
  }
}

}  // namespace

FieldFile::FieldFile(const std::filesystem::path& scratch_folder, const std::string& dataset, int bits, Blocks blocks,
                     const std::function<void(Node&)>& describe)
    : blocks_(std::move(blocks)), scratch_(scratch_folder, [&](ScratchFile& /*file*/, const std::string& path) {
        explaining_errors([&] {
          file_ = Node::create(path, {.checksums = true});
          dataset_ = file_.add_chunked(dataset, bits, blocks_.whole(), blocks_.block());
          describe(dataset_);
        });
      }) {}

void FieldFile::write(std::span<const double> values) {
  explaining_errors([&] {
    for (const std::size_t reals = reals_per_block(); !values.empty(); values = values.subspan(reals)) {
      dataset_.write_block(blocks_.next(), blocks_.block(), values.first(reals));
    }
  });
}

void FieldFile::send_to(const ByteSink& sink) {
  if (file_ != H5I_INVALID_HID) {
    explaining_errors([&] {
      dataset_.close();
      file_.close();
    });
  }
  scratch_.send_to(sink);
}

}  // namespace quarry::formats::hdf5

// Writes HDF5 configurations. The links and the library's own structures all have checksums, and nothing has a time.
#include <vector>

#include "kernels/formats/hdf5_library.h"
#include "kernels/formats/link_writer.h"
#include "kernels/formats/scratch_file.h"

namespace quarry::formats {
namespace hdf5 {
namespace {

Handle timeless(hid_t kind) {
  Handle properties(H5Pcreate(kind));
  checked(H5Pset_obj_track_times(properties, false));
  return properties;
}

void set_attribute(hid_t owner, const char* name, hid_t file_type, hid_t memory_type, const void* value) {
  const Handle attribute(H5Acreate2(owner, name, file_type, Handle(H5Screate(H5S_SCALAR)), H5P_DEFAULT, H5P_DEFAULT));
  checked(H5Awrite(attribute, memory_type, value));
}

void explaining_errors(const auto& work) {
  try {
    work();
  } catch (const LibraryError& error) {
    throw std::runtime_error(fmt::format("cannot write an HDF5 scratch file: {}", error.what()));
  }
}

/// The library seeks, so the file is made in a scratch file.
class Writer : public LinkWriter {
 public:
  explicit Writer(const Output& output)
      : sink_(output.sink),
        pieces_(output.description),
        scratch_(output.scratch_folder, [&](ScratchFile& /*file*/, const std::string& path) {
          explaining_errors([&] { create(path, output.description); });
        }) {}

  void write(std::span<const double> links) override {
    while (!links.empty()) {
      const std::size_t count = std::min(links.size(), pieces_.numbers() - piece_.size());
      piece_.insert(piece_.end(), links.data(), links.data() + count);
      links = links.subspan(count);
      if (piece_.size() < pieces_.numbers()) return;
      explaining_errors([&] {
        checked(H5Dwrite(dataset_, complex_of(H5T_NATIVE_DOUBLE), pieces_.memory_space(), pieces_.select_next(),
                         H5P_DEFAULT, piece_.data()));
      });
      piece_.clear();
    }
  }

  void finish() override {
    explaining_errors([&] {
      checked(H5Dclose(dataset_.release()));
      checked(H5Fclose(file_.release()));
    });
    scratch_.send_to(sink_);
  }

 private:
  void create(const std::string& path, const Description& description) {
    const Handle access = file_access();
    checked(H5Pset_libver_bounds(access, H5F_LIBVER_V110, H5F_LIBVER_V110));
    file_ = Handle(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, timeless(H5P_FILE_CREATE), access));

    const Handle layout = timeless(H5P_DATASET_CREATE);
    checked(H5Pset_chunk(layout, kRank, pieces_.shape().data()));
    checked(H5Pset_fletcher32(layout));
    dataset_ = Handle(H5Dcreate2(file_, kDataset, complex_of(description.bits == 32 ? H5T_IEEE_F32LE : H5T_IEEE_F64LE),
                                 Handle(H5Screate_simple(kRank, pieces_.whole_shape().data(), nullptr)), H5P_DEFAULT,
                                 layout, H5P_DEFAULT));
    // A string of variable length would lie in a heap that has no checksum.
    const Handle text = text_type(description.group.size() + 1, H5T_CSET_ASCII);
    set_attribute(dataset_, kGroupAttribute, text, text, description.group.c_str());
    set_attribute(dataset_, kVersionAttribute, H5T_STD_I64LE, H5T_NATIVE_INT64, &kVersion);
  }

  ByteSink sink_;
  Pieces pieces_;
  std::vector<double> piece_;
  Handle file_;
  Handle dataset_;
  ScratchFile scratch_;
};

}  // namespace
}  // namespace hdf5

std::unique_ptr<LinkWriter> hdf5_writer(const Output& output) { return std::make_unique<hdf5::Writer>(output); }

}  // namespace quarry::formats

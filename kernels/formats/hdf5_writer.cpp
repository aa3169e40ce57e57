// Writes HDF5 configurations.
#include <vector>

#include "kernels/formats/hdf5_links.h"
#include "kernels/formats/hdf5_output.h"
#include "kernels/formats/link_writer.h"
#include "kernels/formats/scratch_file.h"

namespace quarry::formats {
namespace hdf5 {
namespace {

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
    file_ = create_file(path);
    dataset_ = create_dataset(file_, kDataset, description.bits, pieces_.whole_shape(), pieces_.shape());
    set_attribute(dataset_, kGroupAttribute, description.group);
    if (!description.provenance.empty()) {
      set_attribute(dataset_, kProvenanceAttribute, provenance_text(description.provenance));
    }
    set_attribute(dataset_, kVersionAttribute, {}, std::span(&kVersion, 1));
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

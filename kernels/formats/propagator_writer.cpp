#include "kernels/formats/propagator_writer.h"

#include <algorithm>

#include "kernels/formats/hdf5_output.h"
#include "kernels/formats/scratch_file.h"

namespace quarry::formats {

using namespace hdf5;

class PropagatorWriter::File {
 public:
  explicit File(const PropagatorDescription& description)
      : scratch_({}, [&](ScratchFile& /*file*/, const std::string& path) {
          explaining_errors([&] { create(path, description); });
        }) {}

  void write(std::span<const double> planes) {
    const std::size_t reals = 2 * plane_[4] * plane_[5] * plane_[6] * plane_[7];
    const Handle memory(H5Screate_simple(kAxes, plane_.data(), nullptr));
    const Handle space(H5Dget_space(dataset_));
    for (; !planes.empty(); planes = planes.subspan(reals)) {
      checked(H5Sselect_hyperslab(space, H5S_SELECT_SET, next_.data(), nullptr, plane_.data(), nullptr));
      checked(H5Dwrite(dataset_, complex_of(H5T_NATIVE_DOUBLE), memory, space, H5P_DEFAULT, planes.data()));
      for (int axis = kPlaneAxis - 1; axis >= 0 && ++next_[axis] == whole_[axis]; --axis) next_[axis] = 0;
    }
  }

  void close() {
    if (file_ < 0) return;
    checked(H5Dclose(dataset_.release()));
    checked(H5Fclose(file_.release()));
  }

  void send_to(const ByteSink& sink) { scratch_.send_to(sink); }

 private:
  static constexpr int kAxes = 8;
  static constexpr int kPlaneAxis = 4;
  static constexpr std::int64_t kFormatVersion = 1;

  void create(const std::string& path, const PropagatorDescription& description) {
    whole_[0] = description.positions.size();
    whole_[1] = description.masses.size();
    std::copy(description.extents.rbegin(), description.extents.rend(), whole_.begin() + 2);
    whole_[6] = whole_[7] = description.components;
    plane_ = whole_;
    std::fill_n(plane_.begin(), kPlaneAxis, 1);

    file_ = create_file(path);
    dataset_ = create_dataset(file_, "propagator", 64, whole_, plane_);
    std::vector<std::int64_t> coordinates;
    for (const auto& position : description.positions)
      coordinates.insert(coordinates.end(), position.begin(), position.end());
    set_attribute(dataset_, "positions", {description.positions.size(), 4}, coordinates);
    set_attribute(dataset_, "masses", description.masses);
    set_attribute(dataset_, kVersionAttribute, {}, std::span(&kFormatVersion, 1));
  }

  std::array<hsize_t, kAxes> whole_{}, plane_{}, next_{};
  Handle file_;
  Handle dataset_;
  ScratchFile scratch_;
};

PropagatorWriter::PropagatorWriter(const PropagatorDescription& description)
    : file_(std::make_unique<File>(description)) {}

PropagatorWriter::~PropagatorWriter() = default;

void PropagatorWriter::write(std::span<const double> planes) {
  explaining_errors([&] { file_->write(planes); });
}

void PropagatorWriter::send_to(const ByteSink& sink) {
  explaining_errors([&] { file_->close(); });
  file_->send_to(sink);
}

}  // namespace quarry::formats

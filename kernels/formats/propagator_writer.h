// Writes propagators as HDF5: a dataset /propagator of complex doubles, with the shape
// [position, mass, nt, nz, ny, nx, source component, component].
#pragma once

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "kernels/formats/byte_source.h"

namespace quarry::formats {

namespace hdf5 {
class FieldFile;
}

struct PropagatorDescription {
  std::array<int, 4> extents;
  /// N for staggered fermions, and 4 N for Wilson-type fermions.
  int components;
  std::vector<double> masses;
  std::vector<std::array<int, 4>> positions;
};

/// The file is made in a scratch file in TMPDIR. Faults throw std::runtime_error.
class PropagatorWriter {
 public:
  explicit PropagatorWriter(const PropagatorDescription& description);
  ~PropagatorWriter();
  PropagatorWriter(const PropagatorWriter&) = delete;
  PropagatorWriter& operator=(const PropagatorWriter&) = delete;

  /// Appends whole x-y planes, in the dataset's order.
  void write(std::span<const double> planes);
  /// Call it after the last plane. It may be repeated.
  void send_to(const ByteSink& sink);

 private:
  std::unique_ptr<hdf5::FieldFile> file_;
};

}  // namespace quarry::formats

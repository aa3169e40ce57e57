// Writes propagators as HDF5: a dataset /propagator of complex doubles, with the shape
// [position, mass, nt, nz, ny, nx, source component, component].
#pragma once

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "kernels/formats/byte_source.h"

namespace quarry::formats {

struct PropagatorDescription {
  std::array<int, 4> extents;
  /// Colours, times spins if there are any.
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

  /// The next whole planes of x and y, in the dataset's order.
  void write(std::span<const double> planes);
  /// After the last plane. It may be repeated.
  void send_to(const ByteSink& sink);

 private:
  class File;
  std::unique_ptr<File> file_;
};

}  // namespace quarry::formats

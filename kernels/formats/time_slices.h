// Work on links in the common order that needs a site's neighbours.
#pragma once

#include <array>
#include <functional>
#include <span>
#include <vector>

#include "kernels/formats/gauge_reader.h"

namespace quarry::formats {

/// Gathers links into time slices, of which it holds three, and shows each with the one after it.
class SlicePairs {
 public:
  /// Called for t = 0, 1, and so on. The last slice is followed by the first.
  using Visit = std::function<void(int t, std::span<const double> slice, std::span<const double> next)>;

  SlicePairs(const Description& description, Visit visit);
  void add(std::span<const double> links);

 private:
  void end_slice();

  Visit visit_;
  std::size_t slice_numbers_;
  int slices_;
  int slices_done_ = 0;
  std::vector<double> first_;
  std::vector<double> previous_;
  std::vector<double> current_;
};

/// The means of Re tr / N.
struct Means {
  double plaquette = 0;
  double link_trace = 0;
};

/// The means over what exists with open boundaries, where the last slice has no time links, from the periodic ones.
inline Means without_open_edge(const Means& periodic, int slices) {
  return {periodic.plaquette * 2 * slices / (2 * slices - 1), periodic.link_trace * 4 * slices / (4 * slices - 1)};
}

/// Other codes check a header's plaquette to a few units in the last place, so the sums have extended precision.
class MeanSums {
 public:
  explicit MeanSums(const Description& description) : colours_(description.colours), extents_(description.extents) {}

  void add(std::span<const double> slice, std::span<const double> next);
  /// Call it once every slice has been added.
  [[nodiscard]] Means means() const;

 private:
  int colours_;
  std::array<int, 4> extents_;
  long double plaquettes_ = 0;
  long double links_ = 0;
};

/// Measures links as they pass, in the memory of three time slices.
class MeanMeter {
 public:
  explicit MeanMeter(const Description& description)
      : sums_(description), pairs_(description, [this](int, auto slice, auto next) { sums_.add(slice, next); }) {}
  MeanMeter(const MeanMeter&) = delete;
  MeanMeter& operator=(const MeanMeter&) = delete;

  void add(std::span<const double> links) { pairs_.add(links); }
  /// Call it after the last site.
  [[nodiscard]] Means means() const { return sums_.means(); }

 private:
  MeanSums sums_;
  SlicePairs pairs_;
};

}  // namespace quarry::formats

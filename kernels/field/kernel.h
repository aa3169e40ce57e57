// The views of fields, sums and sites that kernels use. A file that includes this is compiled once for the CPU and once
// for CUDA.
#pragma once

#include "kernels/device/accumulator.h"
#include "kernels/device/loop.h"
#include "kernels/device/view.h"
#include "kernels/field/field.h"
#include "kernels/field/sums.h"

namespace quarry {

/// Loads a pack's entries from a table that has one entry for each slot.
template <class P>
SITE P load_labels(const int* labels, unsigned pack) {
  P values{};
  UNROLL for (int lane = 0; lane < kLanes<P>; ++lane) set_lane(values, lane, labels[pack * kLanes<P> + lane]);
  return values;
}

SITE Doubles site_norm2(const View<Complex<>>& field, unsigned pack, unsigned rhs) {
  Doubles sum{};
  for (unsigned c = 0; c < field.components; ++c) {
    sum = add_real_dot(sum, field.load(pack, rhs, c), field.load(pack, rhs, c));
  }
  return sum;
}

struct SumsView {
  Accumulator* accumulators;
  int count;
  int distinct_lanes;

  /// Adds to the sum `which`. Each lane of `term` must be the value of one site: a term that was already added across
  /// lanes or packs would make the bits depend on the layout.
  template <class P>
  SITE void add(int which, P term) const {
    if constexpr (!kOnGpu) {
      for (int lane = distinct_lanes; lane < kLanes<P>; ++lane) set_lane(term, lane, 0);
    }
    UNROLL for (int part = 0; part < kWideParts<P>; ++part) accumulate(accumulators, count, which, widened(term, part));
  }

  /// Each site adds to the sum `first` + its label, or to none if the label is negative.
  template <class P>
  SITE void add_by_label(int first, const int* labels, unsigned pack, P term) const {
    ROLLED for (int lane = 0; lane < distinct_lanes; ++lane) {
      Doubles alone{};
      set_lane(alone, 0, lane_of(term, lane));
      const int label = labels[pack * kLanes<P> + lane];
      if (label >= 0) accumulate(accumulators, count, first + label, alone);
    }
  }
};

inline SumsView view(const Sums& sums) {
  return {sums.accumulators().as<Accumulator>(), sums.count(), sums.distinct_lanes()};
}

/// Gives the positions of a pack's sites in the global lattice.
struct SitesView {
  const Words* all_indices;
  Coordinate extents;

  /// Returns the global indices of a pack's sites, as kWideParts<P> packs of words.
  template <class P = Doubles>
  SITE const Words* indices(unsigned pack) const {
    return all_indices + pack * kWideParts<P>;
  }

  /// Returns the coordinate mu of a double-precision pack's sites. It uses integer division, which is too slow for an
  /// inner loop.
  SITE Doubles coordinate(unsigned pack, int mu) const {
    std::uint64_t stride = 1;
    for (int nu = 0; nu < mu; ++nu) stride *= extents[nu];
    Doubles x{};
    for (int lane = 0; lane < kLanes<Doubles>; ++lane) {
      set_lane(x, lane, static_cast<double>(lane_of(*indices(pack), lane) / stride % extents[mu]));
    }
    return x;
  }
};

inline SitesView view_sites(const Field& field) {
  return {reinterpret_cast<const Words*>(field.tables().global_indices()), field.lattice().extents()};
}

}  // namespace quarry

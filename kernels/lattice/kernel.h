// What a kernel sees of fields, sums and sites. Files that include this are compiled once for each target.
#pragma once

#include "kernels/lattice/field.h"
#include "kernels/lattice/sums.h"
#include "kernels/target/accumulator.h"
#include "kernels/target/loop.h"
#include "kernels/target/view.h"

namespace quarry {

template <class T>
View<T> view(const PackArray& field) {
  return {field.buffer().as<Complex>(), field.packs().first, static_cast<unsigned>(field.depth()),
          static_cast<unsigned>(field.components())};
}

struct SumsView {
  Accumulator* accumulators;
  int count;

  /// A term is the whole value of one site: nothing may have been added across lanes or packs.
  SITE void add(int which, Pack term) const { accumulate(accumulators, count, which, term); }

  /// Each lane adds to a sum of its own choice.
  SITE void add_by_lane(Pack which, Pack term) const {
    for (int lane = 0; lane < kLanes; ++lane) {
      Pack alone{};
      set_lane(alone, lane, lane_of(term, lane));
      add(static_cast<int>(lane_of(which, lane)), alone);
    }
  }
};

inline SumsView view(const Sums& sums) { return {sums.accumulators().as<Accumulator>(), sums.count()}; }

/// Where a pack's sites lie in the whole lattice.
struct SitesView {
  const Bits* indices;
  Coordinate extents;

  SITE Bits index(unsigned pack) const { return indices[pack]; }

  /// It divides, so it is for setting up and measuring.
  SITE Pack coordinate(unsigned pack, int mu) const {
    std::uint64_t stride = 1;
    for (int nu = 0; nu < mu; ++nu) stride *= extents[nu];
    Pack x{};
    for (int lane = 0; lane < kLanes; ++lane) {
      set_lane(x, lane, static_cast<double>(lane_of(index(pack), lane) / stride % extents[mu]));
    }
    return x;
  }
};

inline SitesView view(const Lattice& lattice) {
  return {reinterpret_cast<const Bits*>(lattice.global_indices()), lattice.extents()};
}

}  // namespace quarry

// Which sites of a rank's local lattice share a pack, and in which order the packs are stored.
//
// A pack is the set of sites that one SIMD register holds, one in each lane. Its sites are half a period apart. Here is
// the plane x = y = 0 of a 4^4 lattice with four lanes, with each site labelled pack.lane:
//
//   t = 3 | 36.1    6.1   36.3    6.3
//   t = 2 |  0.1   34.1    0.3   34.3        lane 1 is lane 0 moved by half the extent in t,
//   t = 1 | 36.0    6.0   36.2    6.2        lane 2 is lane 0 moved by half the extent in z,
//   t = 0 |  0.0   34.0    0.2   34.2        and lane 3 is lane 0 moved by both
//         +--------------------------
//          z = 0      1      2      3
//
// Packs 0 to 31 are even, and 32 to 63 odd. Now take one step in +z from all four sites of a pack:
//
//    0.0   0.1   0.2   0.3   ->   34.0  34.1  34.2  34.3      pack 34, with the lanes in order: flip 0
//   34.0  34.1  34.2  34.3   ->    0.2   0.3   0.0   0.1      pack 0, with lane l taken from lane l ^ 2: flip 2
//
// So the neighbours of a pack are always one other pack and a lane flip, even across the periodic boundary. That pair
// is all that a stencil table stores (stencil_table.h).
//
// This is the simplest case. Eight lanes add a third translation, here in y. Where half an extent is odd, as on 6^4, a
// translation by it would change parity, so such directions are translated in pairs. On a GPU a pack is one site.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/comm/geometry.h"
#include "kernels/device/device.h"

namespace quarry {

/// A site is even if x + y + z + t is.
enum class Sites { even, odd, all };

inline Sites opposite(Sites parity) { return parity == Sites::even ? Sites::odd : Sites::even; }

/// A pack is the orbit of a site under half-period translations that keep its parity. Every local lattice with even
/// extents has at least eight of them, so 6^4 fills a register as well as 16^4 does. They commute with a step to a
/// neighbour: if lane 0 finds its neighbour in lane f of some pack, lane l finds its own in lane l ^ f.
///
/// An odd extent has no half period, and the lattice then has no checkerboard. If too few translations remain, the idle
/// lanes repeat the distinct ones, and compute the same numbers.
///
/// Even packs come first. A site's slot is pack * lanes + lane. All ranks have the same layout.
class Layout {
 public:
  Layout(const Geometry& geometry, int lanes);

  [[nodiscard]] int lanes() const { return lanes_; }
  [[nodiscard]] int distinct_lanes() const { return distinct_lanes_; }
  /// Throws std::logic_error if it is asked for the even or odd sites of a lattice with an odd extent.
  [[nodiscard]] PackSet packs(Sites sites) const;

  [[nodiscard]] Coordinate site(unsigned slot) const {
    const auto& x = sites_[slot];
    return {x[0], x[1], x[2], x[3]};
  }
  [[nodiscard]] unsigned slot(const Coordinate& site) const { return slots_[index_of(site, extents_)]; }
  /// Returns the slot of every site, in the order of index_of on the local lattice.
  [[nodiscard]] const std::vector<unsigned>& slots() const { return slots_; }

 private:
  Coordinate extents_;
  bool has_parity_;
  int lanes_;
  int distinct_lanes_;
  std::vector<std::array<std::uint16_t, kDirections>> sites_;
  std::vector<unsigned> slots_;
};

}  // namespace quarry

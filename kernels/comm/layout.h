// Which sites of a rank's block share a pack, and in which order packs lie.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/comm/geometry.h"
#include "kernels/device/device.h"

namespace quarry {

/// A site is even if x + y + z + t is.
enum class Sites { even, odd, all };

inline Sites opposite(Sites parity) { return parity == Sites::even ? Sites::odd : Sites::even; }

/// A pack is the orbit of a site under half-period translations that keep its parity. Every block with even
/// extents has at least eight of them, so 6^4 fills a register as well as 16^4 does. They commute with a step
/// to a neighbour: if lane 0 finds its neighbour in lane f of some pack, lane l finds its own in lane l ^ f.
///
/// An odd extent has no half period, and leaves no parity. If too few translations remain, the idle lanes repeat
/// the distinct ones, and compute the same numbers.
///
/// Even packs come first. A slot is pack * lanes + lane. All ranks have the same layout.
class Layout {
 public:
  Layout(const Geometry& geometry, int lanes);

  [[nodiscard]] int lanes() const { return lanes_; }
  [[nodiscard]] int distinct_lanes() const { return distinct_lanes_; }
  /// Throws std::logic_error for one parity of a lattice that has none.
  [[nodiscard]] PackSet packs(Sites sites) const;

  [[nodiscard]] Coordinate site(unsigned slot) const {
    const auto& x = sites_[slot];
    return {x[0], x[1], x[2], x[3]};
  }
  [[nodiscard]] unsigned slot(const Coordinate& site) const { return slots_[index_of(site, extents_)]; }
  /// By the site's index in the block.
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

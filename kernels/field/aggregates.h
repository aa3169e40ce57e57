// The aggregates of multigrid: blocks of a lattice's sites, each of which is one site of a coarser lattice. Collective.
//
// They are cut from the global lattice, as evenly as can be, so a rank's boundary may pass through one. Every rank that
// has a site of an aggregate then fetches the others, and works on all of it. Here 12 sites lie on 3 ranks, in 2
// aggregates:
//
//   sites        0 1 2 3 | 4 5 6 7 | 8 9 10 11
//   aggregate    0 0 0 0 | 0 0 1 1 | 1 1 1  1       the middle rank works on both, and the others on one each
//
// The coarse lattice needs even local extents too, so it may have fewer parts than there are ranks. Several ranks then
// hold the same part, and compute the same numbers. Above, each holds both coarse sites.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "kernels/comm/ranks.h"
#include "kernels/comm/site_exchange.h"
#include "kernels/field/lattice.h"

namespace quarry {

/// All slots are those of the layouts for single precision, and all pointers are to device memory.
class Aggregates {
 public:
  /// An aggregate's sites are listed in groups of this many, each of one parity.
  static constexpr unsigned kGroupSites = 8;

  struct Site {
    /// This marks the places of a group that stay empty.
    static constexpr std::uint32_t kNone = (1U << 28) - 1;

    /// From the local volume on, slots are those of fetched sites.
    std::uint32_t slot : 28 = kNone;
    /// Bit mu says that the site behind it in mu lies in another aggregate.
    std::uint32_t lower_faces : 4 = 0;
  };

  /// The groups from `first` on are odd, and those from `first_even` to before `end` are even.
  struct Aggregate {
    unsigned coarse_slot, first, first_even, end;
  };

  struct Group {
    unsigned number, coarse_slot, first_slot;
  };

  /// The coarse extents are even, and at most the fine ones.
  Aggregates(const Lattice& fine, const Coordinate& coarse_extents);

  [[nodiscard]] const Lattice& fine() const { return fine_; }
  [[nodiscard]] const Lattice& coarse() const { return coarse_; }

  /// The aggregates that have a site on this rank.
  [[nodiscard]] std::span<const Aggregate> aggregates() const { return span_of<Aggregate>(aggregates_); }
  /// Their groups on these sites, in the order that suits the fine field's memory.
  [[nodiscard]] std::span<const Group> groups(Sites sites) const;
  [[nodiscard]] const Site* sites() const { return sites_.as<Site>(); }

  /// Returns the sites of a fine field that those aggregates have on other ranks.
  [[nodiscard]] PackArray fetch(const PackArray& field, Sites sites) const;
  /// Fills in the sites of a coarse field for which this rank has no fine site.
  void complete(PackArray& coarse_field) const { completion_.value().run(coarse_field, coarse_field); }

 private:
  template <class T>
  static std::span<const T> span_of(const Buffer& buffer) {
    return {buffer.as<T>(), buffer.bytes() / sizeof(T)};
  }

  const Lattice& fine_;
  /// The ranks that together hold one copy of the coarse lattice.
  SplitRanks copy_;
  Lattice coarse_;
  Buffer aggregates_, groups_, sites_;
  unsigned odd_groups_ = 0, fetched_sites_ = 0;
  std::optional<SiteExchange> odd_fetch_, even_fetch_, completion_;
};

}  // namespace quarry

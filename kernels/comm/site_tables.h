// The tables through which kernels find a layout's sites and their neighbours. Most are made on first use.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "kernels/comm/stencil_table.h"

namespace quarry {

/// The pointers that it returns are to device memory.
class SiteTables {
 public:
  /// The packs that can be computed while a halo is exchanged, and those that must wait for it.
  struct Split {
    PackSet interior, boundary;
    Buffer list;
  };

  SiteTables(const Geometry& geometry, int lanes);

  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] PackSet packs(Sites sites) const { return layout_.packs(sites); }

  /// Each slot's index in the whole lattice.
  [[nodiscard]] const std::uint64_t* global_indices() const { return global_indices_.as<std::uint64_t>(); }
  /// Each local site's slot, with x fastest.
  [[nodiscard]] const unsigned* slots() const { return slots_.as<unsigned>(); }

  using Labeller = std::function<int(const Coordinate& global_site)>;
  /// An int for each slot.
  [[nodiscard]] Buffer tabulate(const Labeller& label) const;
  /// The same table, kept under a name.
  [[nodiscard]] const int* labels(const std::string& name, const Labeller& label) const;
  [[nodiscard]] const int* times() const {
    return labels("time", [](const Coordinate& x) { return x[kTime]; });
  }
  /// For each slot here, the slot of the same site in another layout.
  [[nodiscard]] const int* slots_in(const Layout& other) const;

  [[nodiscard]] const StencilTable& stencil_table(Sites sites, const std::vector<Coordinate>& offsets) const;
  /// For a kernel on `sites` that reads through all of these tables.
  [[nodiscard]] const Split& split(Sites sites, const std::vector<const StencilTable*>& stencils) const;
  /// The packs that have a site on this time slice of the local lattice.
  [[nodiscard]] PackSet slice(int local_time) const;

 private:
  Geometry geometry_;
  Layout layout_;
  Buffer global_indices_;
  Buffer slots_;
  mutable std::map<std::pair<Sites, std::vector<Coordinate>>, StencilTable> stencils_;
  mutable std::map<std::vector<const StencilTable*>, Split> splits_;
  mutable std::map<int, Buffer> slices_;
  mutable std::map<std::string, Buffer> labels_;
};

}  // namespace quarry

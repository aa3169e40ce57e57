// A lattice as one rank holds it, with the tables that kernels need. Tables are made on first use.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "kernels/comm/stencil_table.h"

namespace quarry {

/// What a pack holds.
struct Packing {
  Precision precision;
  int lanes;
  int distinct_lanes;
};

/// It gives its fields their precision, and must outlive them.
class Lattice {
 public:
  /// The packs that can run while halos fly, and the rest.
  struct Split {
    PackSet interior, boundary;
    Buffer list;
  };

  explicit Lattice(const Geometry& geometry, Precision precision = Precision::float64);
  Lattice(MPI_Comm ranks, const Coordinate& extents, const Coordinate& grid)
      : Lattice(Geometry(ranks, extents, grid)) {}
  Lattice(const Lattice&) = delete;
  Lattice& operator=(const Lattice&) = delete;

  /// The same lattice in a precision. It lives as long as this one.
  [[nodiscard]] const Lattice& in(Precision precision) const;
  [[nodiscard]] Precision precision() const { return precision_; }
  [[nodiscard]] Packing packing() const { return {precision_, layout_.lanes(), layout_.distinct_lanes()}; }

  [[nodiscard]] const Geometry& geometry() const { return geometry_; }
  [[nodiscard]] const Coordinate& extents() const { return geometry_.extents; }
  /// Over all ranks.
  [[nodiscard]] double volume() const { return static_cast<double>(volume_of(geometry_.extents)); }
  [[nodiscard]] unsigned local_volume() const { return static_cast<unsigned>(volume_of(geometry_.local)); }
  [[nodiscard]] PackSet packs(Sites sites) const { return layout_.packs(sites); }

  /// In device memory: each slot's index in the whole lattice.
  [[nodiscard]] const std::uint64_t* global_indices() const { return global_indices_.as<std::uint64_t>(); }
  /// In device memory: each local site's slot, with x fastest.
  [[nodiscard]] const unsigned* slots() const { return slots_.as<unsigned>(); }

  using Labeller = std::function<int(const Coordinate& global_site)>;
  /// An int for each slot, in device memory.
  [[nodiscard]] Buffer tabulate(const Labeller& label) const;
  /// The same, kept under a name.
  [[nodiscard]] const int* labels(const std::string& name, const Labeller& label) const;
  [[nodiscard]] const int* times() const {
    return labels("time", [](const Coordinate& x) { return x[kTime]; });
  }
  /// For each slot, that of the same site in the other precision.
  [[nodiscard]] const int* twin_slots() const;

  [[nodiscard]] const StencilTable& shift(Sites sites, const std::vector<Coordinate>& offsets) const;
  /// For shifts of `sites`.
  [[nodiscard]] const Split& split(Sites sites, const std::vector<const StencilTable*>& shifts) const;
  /// The packs with a lane on this time slice of the block.
  [[nodiscard]] PackSet slice(int local_time) const;

 private:
  Geometry geometry_;
  Precision precision_;
  Layout layout_;
  Buffer global_indices_;
  Buffer slots_;
  mutable std::map<std::pair<Sites, std::vector<Coordinate>>, StencilTable> shifts_;
  mutable std::map<std::vector<const StencilTable*>, Split> splits_;
  mutable std::map<int, Buffer> slices_;
  mutable std::map<std::string, Buffer> labels_;
  mutable std::unique_ptr<Lattice> twin_;
  const Lattice* original_ = nullptr;
};

}  // namespace quarry

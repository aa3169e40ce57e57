// Complex numbers on sites, in device memory. What they mean is up to the kernels.
#pragma once

#include "kernels/field/lattice.h"

namespace quarry {

/// Each site of `packs` has `depth` sources, and each of those has `components` numbers. They start undefined.
class PackArray {
 public:
  PackArray(const Packing& packing, const PackSet& packs, int components, int depth);

  [[nodiscard]] const Packing& packing() const { return packing_; }
  [[nodiscard]] Precision precision() const { return packing_.precision; }
  [[nodiscard]] const PackSet& packs() const { return packs_; }
  [[nodiscard]] int components() const { return components_; }
  [[nodiscard]] int rhs_count() const { return depth_; }
  [[nodiscard]] const Buffer& buffer() const { return buffer_; }

 private:
  Packing packing_;
  PackSet packs_;
  int components_;
  int depth_;
  Buffer buffer_;
};

class Field : public PackArray {
 public:
  Field(const Lattice& lattice, Sites sites, int components, int depth = 1)
      : PackArray(lattice.packing(), lattice.packs(sites), components, depth), lattice_(&lattice), sites_(sites) {}

  static Field like(const Field& other) {
    return {other.lattice(), other.sites(), other.components(), other.rhs_count()};
  }
  static Field zero_like(const Field& other);
  [[nodiscard]] Field copy() const;
  /// From a field of the same shape. It may have another precision.
  void assign(const Field& other);

  [[nodiscard]] const Lattice& lattice() const { return *lattice_; }
  [[nodiscard]] Sites sites() const { return sites_; }

 private:
  const Lattice* lattice_;
  Sites sites_;
};

}  // namespace quarry

// An array of complex numbers on packs of sites, in device memory. view.h describes their order.
#pragma once

#include "kernels/device/buffer.h"

namespace quarry {

/// The precision of a pack, and its number of lanes.
struct Packing {
  Precision precision;
  int lanes;
  /// The number of lanes that hold different sites. Any other lanes repeat them; see comm/layout.h.
  int distinct_lanes;
};

/// Each site has `rhs_count` right-hand sides of `components` numbers. They start undefined.
class PackArray {
 public:
  PackArray(const Packing& packing, const PackSet& packs, int components, int rhs_count);

  [[nodiscard]] const Packing& packing() const { return packing_; }
  [[nodiscard]] Precision precision() const { return packing_.precision; }
  [[nodiscard]] const PackSet& packs() const { return packs_; }
  [[nodiscard]] int components() const { return components_; }
  [[nodiscard]] int rhs_count() const { return rhs_count_; }

  /// Returns the memory, which starts with the pack first_stored_pack().
  [[nodiscard]] void* data() const { return data_; }
  [[nodiscard]] unsigned first_stored_pack() const { return first_stored_pack_; }
  /// Whether it owns its memory, or is a view of another array. Owned memory has the size bytes().
  [[nodiscard]] bool owns_memory() const { return buffer_.data() != nullptr; }
  [[nodiscard]] std::size_t bytes() const;

 protected:
  /// Makes a view of some of the packs of `whole`, which shares its memory.
  PackArray(const PackArray& whole, const PackSet& packs);

 private:
  Packing packing_;
  PackSet packs_;
  int components_;
  int rhs_count_;
  Buffer buffer_;
  void* data_;
  unsigned first_stored_pack_;
};

}  // namespace quarry

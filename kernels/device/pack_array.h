// Complex numbers on packs of sites, in device memory. view.h has their order.
#pragma once

#include "kernels/device/buffer.h"

namespace quarry {

/// What a pack holds.
struct Packing {
  Precision precision;
  int lanes;
  /// The other lanes repeat these; see comm/layout.h.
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

  /// The memory, which starts with the pack first_stored_pack().
  [[nodiscard]] void* data() const { return data_; }
  [[nodiscard]] unsigned first_stored_pack() const { return first_stored_pack_; }
  /// Whether the memory is its own. It then has bytes() bytes.
  [[nodiscard]] bool owns_memory() const { return buffer_.data() != nullptr; }
  [[nodiscard]] std::size_t bytes() const;

 protected:
  /// Some of the packs of `whole`, in its memory.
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

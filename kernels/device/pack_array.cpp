#include "kernels/device/pack_array.h"

namespace quarry {

PackArray::PackArray(const Packing& packing, const PackSet& packs, int components, int rhs_count)
    : packing_(packing),
      packs_(packs),
      components_(components),
      rhs_count_(rhs_count),
      buffer_(bytes()),
      data_(buffer_.data()),
      first_stored_pack_(packs.first) {
  // No kernel writes the padding, but a copy reads it, which compute-sanitizer's initcheck would report.
  if (!device::is_gpu() || packs.count % device::kItemBlock == 0) return;
  const std::size_t block_bytes = bytes() / (packs.count / device::kItemBlock + 1);
  device::zero(buffer_.as<char>() + bytes() - block_bytes, block_bytes);
}

PackArray::PackArray(const PackArray& whole, const PackSet& packs)
    : packing_(whole.packing_),
      packs_(packs),
      components_(whole.components_),
      rhs_count_(whole.rhs_count_),
      data_(whole.data_),
      first_stored_pack_(whole.first_stored_pack_) {}

std::size_t PackArray::bytes() const {
  const std::size_t padded =
      (std::size_t{packs_.count} + device::kItemBlock - 1) / device::kItemBlock * device::kItemBlock;
  return padded * rhs_count_ * components_ * packing_.lanes * complex_bytes(packing_.precision);
}

}  // namespace quarry

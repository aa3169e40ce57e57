#include "kernels/field/field.h"

#include "kernels/field/linear_algebra.h"

namespace quarry {
namespace {

std::size_t padded_items(const PackSet& packs, int depth) {
  return (std::size_t{packs.count} + device::kItemBlock - 1) / device::kItemBlock * device::kItemBlock * depth;
}

}  // namespace

PackArray::PackArray(const Packing& packing, const PackSet& packs, int components, int depth)
    : packing_(packing),
      packs_(packs),
      components_(components),
      depth_(depth),
      buffer_(padded_items(packs, depth) * components * packing.lanes * complex_bytes(packing.precision)) {
  // No kernel writes the padding, but a copy reads it, which compute-sanitizer's initcheck would report.
  if (!device::is_gpu() || packs.count % device::kItemBlock == 0) return;
  const std::size_t blocks = packs.count / device::kItemBlock + 1;
  const std::size_t block_bytes = buffer_.bytes() / blocks;
  device::zero(buffer_.as<char>() + buffer_.bytes() - block_bytes, block_bytes);
}

Field Field::zero_like(const Field& other) {
  Field zero = like(other);
  device::zero(zero.buffer().data(), zero.buffer().bytes());
  return zero;
}

Field Field::copy() const {
  Field twin = like(*this);
  twin.assign(*this);
  return twin;
}

void Field::assign(const Field& other) {
  if (precision() == other.precision()) return device::copy(buffer().data(), other.buffer().data(), buffer().bytes());
  axpby(*this, 1, other, 0);
}

}  // namespace quarry

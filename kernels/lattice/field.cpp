#include "kernels/lattice/field.h"

namespace quarry {
namespace {

std::size_t padded_items(const PackSet& packs, int depth) {
  return (std::size_t{packs.count} * depth + device::kItemBlock - 1) / device::kItemBlock * device::kItemBlock;
}

}  // namespace

PackArray::PackArray(const PackSet& packs, int components, int depth)
    : packs_(packs),
      components_(components),
      depth_(depth),
      buffer_(padded_items(packs, depth) * components * device::lanes() * kComplexBytes) {}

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

void Field::assign(const Field& other) { device::copy(buffer().data(), other.buffer().data(), buffer().bytes()); }

}  // namespace quarry

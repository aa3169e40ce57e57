#include "kernels/lattice/field.h"

#include "kernels/lattice/site_copy.h"

namespace quarry {
namespace {

std::size_t padded_items(const PackSet& packs, int depth) {
  return (std::size_t{packs.count} * depth + device::kItemBlock - 1) / device::kItemBlock * device::kItemBlock;
}

}  // namespace

PackArray::PackArray(const Packing& packing, const PackSet& packs, int components, int depth)
    : packing_(packing),
      packs_(packs),
      components_(components),
      depth_(depth),
      buffer_(padded_items(packs, depth) * components * packing.lanes * complex_bytes(packing.precision)) {}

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
  const unsigned sites = lattice().local_volume();
  const Buffer numbers(complex_bytes(Precision::float64) * sites * components() * depth());
  const FlatSites flat{numbers.data(), Precision::float64, 1, sites};
  copy_sites_out(other, other.lattice().slots(), sites, flat);
  copy_sites_in(flat, lattice().slots(), sites, *this);
}

}  // namespace quarry

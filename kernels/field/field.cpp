#include "kernels/field/field.h"

#include <stdexcept>

#include "kernels/field/linear_algebra.h"

namespace quarry {
namespace {

/// device/fixed16.h has the picture.
int components_in_16_bits(const SiteType& type) {
  if (type.kind() == SiteType::Kind::colour_vector) return type.colours() / 2 + 1;
  if (type.kind() == SiteType::Kind::spinor) return type.slices() * (2 * type.colours() + 1);
  throw std::logic_error("only quark fields can have 16 bits");
}

PackArray storage_for(const FieldShape& shape, int rhs_count) {
  const SiteTables& tables = shape.lattice->tables(shape.precision);
  const Packing packing{shape.precision, tables.layout().lanes(), tables.layout().distinct_lanes()};
  const bool is_fixed = shape.precision == Precision::fixed16;
  const int components = is_fixed ? components_in_16_bits(shape.type) : shape.type.components();
  return {packing, tables.packs(shape.sites), components, rhs_count};
}

}  // namespace

Field::Field(const FieldShape& shape, int rhs_count) : PackArray(storage_for(shape, rhs_count)), shape_(shape) {}

Field::Field(const Field& whole, Sites parity)
    : PackArray(whole, whole.tables().packs(parity)), shape_(whole.shape_.on(parity)) {
  if (whole.sites() != Sites::all) throw std::logic_error("only a field on all sites has checkerboards");
}

Field Field::zero(const FieldShape& shape, int rhs_count) {
  Field field(shape, rhs_count);
  device::zero(field.data(), field.bytes());
  return field;
}

Field Field::copy_in(Precision precision) const {
  Field twin(shape_.in(precision), rhs_count());
  twin.assign(*this);
  return twin;
}

void Field::assign(const Field& other) {
  require_alike(*this, other);
  const bool has_same_bytes = precision() == other.precision() && owns_memory() && other.owns_memory();
  if (has_same_bytes) return device::copy(data(), other.data(), bytes());
  axpby(*this, 1, other, 0);
}

void require_alike(const Field& a, const Field& b) {
  if (a.shape() == b.shape().in(a.precision()) && a.rhs_count() == b.rhs_count()) return;
  throw std::logic_error("two fields differ in their lattice, sites, site type or right-hand sides");
}

}  // namespace quarry

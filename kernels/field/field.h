// A lattice field in device memory. It knows its sites, what each site holds, and the precision of its storage.
#pragma once

#include "kernels/device/pack_array.h"
#include "kernels/field/lattice.h"
#include "kernels/field/site_type.h"

namespace quarry {

/// Everything that describes a field, except its number of right-hand sides.
struct FieldShape {
  const Lattice* lattice;
  Sites sites;
  SiteType type;
  Precision precision = Precision::float64;

  [[nodiscard]] FieldShape on(Sites other) const { return {lattice, other, type, precision}; }
  [[nodiscard]] FieldShape of(SiteType other) const { return {lattice, sites, other, precision}; }
  [[nodiscard]] FieldShape in(Precision other) const { return {lattice, sites, type, other}; }

  bool operator==(const FieldShape&) const = default;
};

/// A field holds several right-hand sides together, so that an operator reads its links once for all of them. Its
/// numbers start undefined, and its lattice must outlive it.
class Field : public PackArray {
 public:
  explicit Field(const FieldShape& shape, int rhs_count = 1);
  Field(const Lattice& lattice, Sites sites, SiteType type, int rhs_count = 1)
      : Field({&lattice, sites, type}, rhs_count) {}

  static Field like(const Field& other) { return Field(other.shape_, other.rhs_count()); }
  static Field zero(const FieldShape& shape, int rhs_count = 1);
  static Field zero_like(const Field& other) { return zero(other.shape_, other.rhs_count()); }
  /// Zeros, to which a solver can add multiples of such a field.
  static Field zero_sum_of(const Field& other) {
    return zero(other.shape_.in(precision_of_sums(other.precision())), other.rhs_count());
  }

  [[nodiscard]] Field copy() const { return copy_in(precision()); }
  [[nodiscard]] Field copy_in(Precision precision) const;
  /// `other` may have another precision.
  void assign(const Field& other);

  /// The even or the odd sites of a field on all sites. The result shares this field's memory, and must not outlive it.
  [[nodiscard]] Field checkerboard(Sites parity) const { return {*this, parity}; }

  [[nodiscard]] const FieldShape& shape() const { return shape_; }
  [[nodiscard]] const Lattice& lattice() const { return *shape_.lattice; }
  [[nodiscard]] Sites sites() const { return shape_.sites; }
  [[nodiscard]] SiteType type() const { return shape_.type; }
  [[nodiscard]] int colours() const { return shape_.type.colours(); }
  [[nodiscard]] const SiteTables& tables() const { return lattice().tables(precision()); }

 private:
  Field(const Field& whole, Sites parity);

  FieldShape shape_;
};

/// Throws std::logic_error unless the fields agree in everything but their precision.
void require_alike(const Field& a, const Field& b);

}  // namespace quarry

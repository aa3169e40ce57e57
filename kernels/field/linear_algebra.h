// Linear algebra on fields of one shape, in any precision, for each right-hand side separately. A function that returns
// numbers is collective.
#pragma once

#include "kernels/field/field.h"
#include "kernels/field/per_rhs.h"
#include "kernels/field/sums.h"

namespace quarry {

Numbers norm2(const Field& x, const RhsMask& active = kAllRhs);
/// Re x† y
Numbers real_dot(const Field& x, const Field& y, const RhsMask& active = kAllRhs);
/// Adds Re x† y to `sums`, without waiting for the result.
void add_real_dot(const Sums& sums, const Field& x, const Field& y, const RhsMask& active);
/// x† y for each of several x, in one pass over y.
std::vector<ComplexScalars> dots(const std::vector<const Field*>& xs, const Field& y, const RhsMask& active = kAllRhs);
inline ComplexScalars dot(const Field& x, const Field& y, const RhsMask& active = kAllRhs) {
  return dots({&x}, y, active).front();
}

/// y = a x + b y. Where b is 0, y is not read. x may be y, or have another precision.
void axpby(Field& y, const Scalars& a, const Field& x, const Scalars& b, const RhsMask& active = kAllRhs);
/// y = b y + the sum of a[i] xs[i]. Where a[i] is 0, xs[i] is not read. If the xs have 16 bits, y may have single
/// precision.
void add_multiples(Field& y, const std::vector<ComplexScalars>& a, const std::vector<const Field*>& xs,
                   const RhsMask& active = kAllRhs, const Scalars& b = 1);
inline void caxpy(Field& y, const ComplexScalars& a, const Field& x, const RhsMask& active = kAllRhs) {
  add_multiples(y, {a}, {&x}, active);
}
void set_zero(Field& x, const RhsMask& active = kAllRhs);

/// CG's two updates: x += alpha p, then p = zeta r + beta p. If p has 16 bits, x has single precision.
struct CgStep {
  Field &x, &p;
  Scalars alpha, beta, zeta;
  RhsMask active;
};
/// Takes the steps of all shifts in one pass over r.
void advance(const std::vector<CgStep>& steps, const Field& r);

/// Copies `count` right-hand sides between fields that may hold different numbers of them.
void copy_rhs(Field& to, int first_to, const Field& from, int first_from, int count);

/// The first right-hand side and the first component of a block to copy.
struct Corner {
  int rhs = 0;
  int component = 0;
};

/// Copies a block between fields of any site types, on the sites of `to`.
void copy_components(Field& to, Corner to_corner, const Field& from, Corner from_corner, int rhs_count, int components);

/// Returns |x|^2 on the sites of each label from 0 to count - 1, summed over all right-hand sides; see
/// SiteTables::tabulate. This function and the next two need a field in double precision.
std::vector<double> norm2_by_label(const Field& x, const int* labels, int count);
/// The largest |x|^2 on a site, for one right-hand side.
double largest_site_norm2(const Field& x);
/// |x|^2 on each time slice, summed over all right-hand sides.
std::vector<double> norm2_by_time(const Field& x);

}  // namespace quarry

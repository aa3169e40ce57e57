// Linear algebra on fields of one shape, for each of their sources apart. It knows nothing of colour.
// Whatever returns numbers is collective.
#pragma once

#include <algorithm>
#include <array>
#include <bitset>
#include <vector>

#include "kernels/field/field.h"

namespace quarry {

/// One number for each source.
using Numbers = std::vector<double>;

inline constexpr int kMaxRhs = 24;

/// The sources to work on. The others are neither read nor written, and their sums are 0.
using RhsMask = std::bitset<kMaxRhs>;
inline constexpr RhsMask kAllRhs{~0ULL};

/// A factor for each source. It travels with a kernel's launch, so that no copy has to be waited for.
struct Factors {
  Factors(double for_all) { at.fill(for_all); }
  Factors(const Numbers& numbers) {
    for (std::size_t s = 0; s < numbers.size(); ++s) at.at(s) = numbers[s];
  }

  std::array<double, kMaxRhs> at{};
};

/// The active sources of a field, for a kernel. Past `count` the last one repeats.
struct RhsList {
  RhsList(const RhsMask& active, int depth) {
    for (int s = 0; s < depth; ++s) {
      if (active.test(s)) std::fill(at.begin() + count++, at.end(), s);
    }
  }

  std::array<std::uint8_t, kMaxRhs> at{};
  int count = 0;
};

Numbers norm2(const Field& x, const RhsMask& active = kAllRhs);
/// Re x† y
Numbers real_dot(const Field& x, const Field& y, const RhsMask& active = kAllRhs);

/// y = a x + b y. Where b is 0, y is not read. x may be y, or have another precision.
void axpby(Field& y, const Factors& a, const Field& x, const Factors& b, const RhsMask& active = kAllRhs);
void set_zero(Field& x, const RhsMask& active);
/// x += alpha p, then p = zeta r + beta p, in one pass.
void advance(Field& x, Field& p, const Field& r, const Factors& alpha, const Factors& beta, const Factors& zeta,
             const RhsMask& active);

/// Copies `count` sources on the sites of `from`, to a field that may have more sites and another depth.
void copy_rhs(Field& to, int first_to, const Field& from, int first_from, int count);

struct Corner {
  int source = 0;
  int component = 0;
};

/// Copies so many components of so many sources, on the sites of `to`.
void copy_components(Field& to, Corner to_corner, const Field& from, Corner from_corner, int sources, int components);

// These are for double precision.

/// |x|^2 on the sites of each label from 0 to count - 1, over all sources; see Lattice::tabulate.
std::vector<double> norm2_by_label(const Field& x, const int* labels, int count);
/// The same on each time slice.
std::vector<double> norm2_by_time(const Field& x);

}  // namespace quarry

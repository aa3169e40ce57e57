// Linear algebra on fields of one shape, for each of their sources apart. It knows nothing of colour.
// Whatever returns numbers is collective.
#pragma once

#include <algorithm>
#include <array>
#include <bitset>
#include <vector>

#include "kernels/lattice/field.h"

namespace quarry {

/// One number for each source.
using Numbers = std::vector<double>;

inline constexpr int kMostSources = 24;

/// The sources to work on. The others are neither read nor written, and their sums are 0.
using Active = std::bitset<kMostSources>;
inline constexpr Active kAllSources{~0ULL};

/// A factor for each source. It travels with a kernel's launch, so that no copy has to be waited for.
struct Factors {
  Factors(double for_all) { at.fill(for_all); }
  Factors(const Numbers& numbers) {
    for (std::size_t s = 0; s < numbers.size(); ++s) at.at(s) = numbers[s];
  }

  std::array<double, kMostSources> at{};
};

/// The active sources of a field, for a kernel. Past `count` the last one repeats.
struct SourceList {
  SourceList(const Active& active, int depth) {
    for (int s = 0; s < depth; ++s) {
      if (active.test(s)) std::fill(at.begin() + count++, at.end(), s);
    }
  }

  std::array<std::uint8_t, kMostSources> at{};
  int count = 0;
};

Numbers norm2(const Field& x, const Active& active = kAllSources);
/// Re x† y
Numbers real_dot(const Field& x, const Field& y, const Active& active = kAllSources);

/// y = a x + b y. Where b is 0, y is not read. x may be y, or have another precision.
void axpby(Field& y, const Factors& a, const Field& x, const Factors& b, const Active& active = kAllSources);
void set_zero(Field& x, const Active& active);
/// x += alpha p, then p = zeta r + beta p, in one pass.
void advance(Field& x, Field& p, const Field& r, const Factors& alpha, const Factors& beta, const Factors& zeta,
             const Active& active);

/// Copies `count` sources on the sites of `from`, to a field that may have more sites and another depth.
void copy_sources(Field& to, int first_to, const Field& from, int first_from, int count);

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

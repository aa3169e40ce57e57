#include "kernels/measure/nucleon.h"

#include "kernels/field/kernel.h"
#include "kernels/gauge/matrix.h"

namespace quarry {
namespace {

constexpr int kColours = 3;

/// B
constexpr SpinMatrix diquark_spin() { return gamma_matrix(0) * gamma_matrix(2); }

/// One of the six permutations of the colours.
struct Order {
  SITE explicit Order(int number)
      : a(number % 3), b((a + 1 + number / 3) % 3), c(3 - a - b), turns(number < 3 ? 0 : 2) {}

  int a, b, c;
  /// The sign of the permutation is i to this power.
  int turns;
};

/// The row and the column of one entry of a propagator.
struct Entry {
  SITE Entry(int spin, int colour, int source_spin, int source_colour)
      : row(spin * kColours + colour), column(source_spin * kColours + source_colour) {}

  int row, column;
};

/// The terms of 2n, each a power of i times one entry of d and two of u.
class BaryonTerms {
 public:
  explicit BaryonTerms(const SpinMatrix& polarisation)
      : diquark_(diquark_spin()), halves_{polarisation, gamma_matrix(kTime) * polarisation} {}

  /// Calls use(power, d, u, u).
  template <class Use>
  SITE void for_each(const Use& use) const {
    ROLLED for (int orders = 0; orders < 6 * 6; ++orders) {
      const Order sink(orders / 6);
      const Order source(orders % 6);
      ROLLED for (int spins = 0; spins < 2 * kSpins * kSpins * kSpins; ++spins) {
        const int h = spins % kSpins;
        const int source_h = spins / kSpins % kSpins;
        const int source_g = spins / (kSpins * kSpins) % kSpins;
        const SpinMatrix& half = halves_[spins / (kSpins * kSpins * kSpins)];
        const int g = half.column[source_g];
        const int power =
            sink.turns + source.turns + half.power[source_g] + diquark_.power[h] + diquark_.power[source_h];
        const Entry down(diquark_.column[h], sink.b, diquark_.column[source_h], source.b);
        use(power, down, Entry(h, sink.a, source_h, source.a), Entry(g, sink.c, source_g, source.c));
        use(power + 2, down, Entry(h, sink.a, source_g, source.c), Entry(g, sink.c, source_h, source.a));
      }
    }
  }

 private:
  SpinMatrix diquark_;
  SpinMatrix halves_[2];
};

template <class At>
SITE Matrix<kSpins> diquark(const At& at, int c, int source_c) {
  constexpr SpinMatrix kB = diquark_spin();
  Matrix<kSpins> q{};
  ROLLED for (int orders = 0; orders < 4; ++orders) {
    // The orders that end in c.
    const Order sink(orders / 2 == 0 ? (c + 1) % 3 : 3 + (c + 2) % 3);
    const Order source(orders % 2 == 0 ? (source_c + 1) % 3 : 3 + (source_c + 2) % 3);
    const Doubles sign = splat(sink.turns == source.turns ? 1 : -1);
    UNROLL for (int h = 0; h < kSpins; ++h) {
      Complex<> up[kSpins];
      UNROLL for (int g = 0; g < kSpins; ++g) up[g] = sign * at({h, sink.a, g, source.a});
      UNROLL for (int source_h = 0; source_h < kSpins; ++source_h) {
        const Complex<> down =
            times_i(kB.power[h] + kB.power[source_h], at({kB.column[h], sink.b, kB.column[source_h], source.b}));
        UNROLL for (int g = 0; g < kSpins; ++g) q(source_h, g) = fused(down, up[g], q(source_h, g));
      }
    }
  }
  return q;
}

}  // namespace

/// With the diquark Q^cc'_h'g' = eps_abc eps_a'b'c' S~^bb'_hh' S^aa'_hg' and T = Gamma S, n is the sum over c and c' of
/// tr Q tr T + tr Q T. That takes a twentieth of the loads of the terms one by one.
Field nucleon_density(const Propagator& propagator, int time_boundary) {
  Field density(propagator.x.lattice(), Sites::all, SiteType::numbers(1));
  const auto out = view<Complex<>>(density);
  const auto s = view<Complex<>>(propagator.x);
  const int* times = density.tables().times();
  const double start = propagator.position[kTime];
  for_each_pack(
      density.packs(), 1, SITE_LAMBDA(unsigned pack, unsigned) {
        constexpr SpinMatrix kGammaT = gamma_matrix(kTime);
        const auto at = [&](const Entry& entry) { return s.load(pack, entry.column, entry.row); };
        Complex<> sum{};
        ROLLED for (int colours = 0; colours < kColours * kColours; ++colours) {
          const int c = colours / kColours;
          const int source_c = colours % kColours;
          const Matrix<kSpins> q = diquark(at, c, source_c);
          Complex<> t_trace{};
          UNROLL for (int i = 0; i < kSpins * kSpins; ++i) {
            const int g = i / kSpins;
            const int h = i % kSpins;
            const Complex<> t = at({g, c, h, source_c}) + at({kGammaT.column[g], c, h, source_c});
            sum = fused(q(h, g), t, sum);
            if (g == h) t_trace = t_trace + t;
          }
          sum = fused(trace(q), t_trace, sum);
        }
        out.store((load_labels<Doubles>(times, pack) < start ? splat(0.5 * time_boundary) : splat(0.5)) * sum, pack);
      });
  return density;
}

Field sequential_source(const Propagator& propagator, const BaryonSink& sink, Flavour flavour) {
  Field source = Field::zero_like(propagator.x);
  const auto out = view<Complex<>>(source);
  const auto s = view<Complex<>>(propagator.x);
  const int* times = source.tables().times();
  const int extent = source.lattice().extents()[kTime];
  const int end = propagator.position[kTime] + sink.time;
  const double slice = end % extent;
  const double weight = end >= extent ? 0.5 * sink.time_boundary : 0.5;
  const BaryonTerms terms(sink.polarisation);
  for_each_pack(
      source.packs(), 1, SITE_LAMBDA(unsigned pack, unsigned) {
        const Mask<Doubles> on_slice = load_labels<Doubles>(times, pack) == slice;
        if (!any(on_slice)) return;
        const Doubles factor = on_slice ? splat(weight) : Doubles{};
        const auto at = [&](const Entry& entry) { return s.load(pack, entry.column, entry.row); };
        const auto add = [&](const Entry& entry, int power, const Entry& a, const Entry& b) {
          const int chirality = entry.row < 2 * kColours ? 0 : 2;
          Complex<>& sum = *out.address(pack, entry.column, entry.row);
          sum = fused(factor, conj(times_i(power + chirality, at(a) * at(b))), sum);
        };
        terms.for_each([&](int power, const Entry& down, const Entry& first, const Entry& second) {
          if (flavour == Flavour::down) return add(down, power, first, second);
          add(first, power, down, second);
          add(second, power, down, first);
        });
      });
  return source;
}

}  // namespace quarry

#include "kernels/field/linear_algebra.h"

#include "kernels/field/kernel.h"

namespace quarry {
namespace {

template <class Body>
struct OnSources {
  RhsList sources;
  Body body;

  SITE void operator()(unsigned pack, unsigned i) const { body(pack, sources.at[i]); }
};

/// Calls body(pack, source).
template <class Body>
void for_each_active(const Field& field, const RhsMask& active, const Body& body) {
  const RhsList sources(active, field.rhs_count());
  for_each_pack(field.packs(), sources.count, OnSources<Body>{sources, body});
}

/// Calls work(first, count) for the components in runs of three, then one by one. `count` is a constant, so that a
/// GPU can start the loads of a run together.
template <class Work>
SITE void in_runs(unsigned components, const Work& work) {
  unsigned first = 0;
  ROLLED for (; first + 3 <= components; first += 3) work(first, std::integral_constant<int, 3>{});
  ROLLED for (; first < components; ++first) work(first, std::integral_constant<int, 1>{});
}

template <class P>
void add_dots(const Sums& sums, const Field& x, const Field& y, const RhsMask& active) {
  const auto total = view(sums);
  const auto left = view<Complex<P>>(x);
  const auto right = view<Complex<P>>(y);
  for_each_active(
      x, active, SITE_LAMBDA(unsigned pack, unsigned s) {
        P sum{};
        for (unsigned c = 0; c < left.components; ++c) {
          sum = add_real_dot(sum, left.load(pack, s, c), right.load(pack, s, c));
        }
        total.add(s, sum);
      });
}

template <class P>
void combine(Field& y, const Factors& a, const Field& x, const Factors& b, const RhsMask& active) {
  const auto in = view<Complex<P>>(x);
  const auto out = view<Complex<P>>(y);
  for_each_active(
      y, active, SITE_LAMBDA(unsigned pack, unsigned s) {
        for (unsigned c = 0; c < out.components; ++c) {
          Complex<P> sum = a.at[s] == 0 ? Complex<P>{} : splat<P>(a.at[s]) * in.load(pack, s, c);
          if (b.at[s] != 0) sum = fused(splat<P>(b.at[s]), out.load(pack, s, c), sum);
          out.store(sum, pack, s, c);
        }
      });
}

/// The two precisions have packs of their own, so each lane is fetched alone.
template <class P, class Other>
void combine_twins(Field& y, const Factors& a, const Field& x, const Factors& b, const RhsMask& active) {
  const auto in = view<Complex<Other>>(x);
  const auto out = view<Complex<P>>(y);
  const int* slots = y.lattice().twin_slots();
  for_each_active(
      y, active, SITE_LAMBDA(unsigned pack, unsigned s) {
        const Scalar<Other>* reals[kLanes<P>];
        UNROLL for (int lane = 0; lane < kLanes<P>; ++lane) {
          const unsigned slot = slots[pack * kLanes<P> + lane];
          reals[lane] = reinterpret_cast<Scalar<Other>*>(in.address(slot / kLanes<Other>, s, 0)) + slot % kLanes<Other>;
        }
        for (unsigned c = 0; c < out.components; ++c) {
          Complex<P> sum{};
          UNROLL for (int lane = 0; lane < kLanes<P>; ++lane) {
            const Scalar<Other>* number = reals[lane] + 2 * kLanes<Other> * kInterleaved * c;
            set_lane(sum.re, lane, a.at[s] * number[0]);
            set_lane(sum.im, lane, a.at[s] * number[kLanes<Other>]);
          }
          if (b.at[s] != 0) sum = fused(splat<P>(b.at[s]), out.load(pack, s, c), sum);
          out.store(sum, pack, s, c);
        }
      });
}

template <class P>
void advance_each(Field& x, Field& p, const Field& r, const Factors& alpha, const Factors& beta, const Factors& zeta,
                  const RhsMask& active) {
  const auto solution = view<Complex<P>>(x);
  const auto direction = view<Complex<P>>(p);
  const auto residual = view<Complex<P>>(r);
  for_each_active(
      x, active, SITE_LAMBDA(unsigned pack, unsigned s) {
        const P a = splat<P>(alpha.at[s]);
        const P b = splat<P>(beta.at[s]);
        const P z = splat<P>(zeta.at[s]);
        in_runs(solution.components, [&](unsigned first, auto count) {
          constexpr int kCount = decltype(count)::value;
          Complex<P> sum[kCount];
          Complex<P> next[kCount];
          UNROLL for (int c = 0; c < kCount; ++c) {
            const Complex<P> old = direction.load(pack, s, first + c);
            sum[c] = fused(a, old, solution.load(pack, s, first + c));
            next[c] = fused(b, old, z * residual.load(pack, s, first + c));
          }
          UNROLL for (int c = 0; c < kCount; ++c) {
            solution.store(sum[c], pack, s, first + c);
            direction.store(next[c], pack, s, first + c);
          }
        });
      });
}

template <class P>
void copy_each(const PackSet& packs, Field& to, Corner to_corner, const Field& from, Corner from_corner, int sources,
               int components) {
  const auto in = view<Complex<P>>(from);
  const auto out = view<Complex<P>>(to);
  for_each_pack(
      packs, sources, SITE_LAMBDA(unsigned pack, unsigned s) {
        for (int c = 0; c < components; ++c) {
          out.store(in.load(pack, from_corner.source + s, from_corner.component + c), pack, to_corner.source + s,
                    to_corner.component + c);
        }
      });
}

}  // namespace

Numbers norm2(const Field& x, const RhsMask& active) { return real_dot(x, x, active); }

Numbers real_dot(const Field& x, const Field& y, const RhsMask& active) {
  const Sums sums(x.lattice(), x.rhs_count());
  with_pack(x.precision(), [&]<class P>(P) { add_dots<P>(sums, x, y, active); });
  return sums.totals();
}

void axpby(Field& y, const Factors& a, const Field& x, const Factors& b, const RhsMask& active) {
  with_pack(y.precision(), [&]<class P>(P) {
    if (x.precision() == y.precision()) return combine<P>(y, a, x, b, active);
    combine_twins<P, std::conditional_t<kIsDouble<P>, Floats, Doubles>>(y, a, x, b, active);
  });
}

void set_zero(Field& x, const RhsMask& active) { axpby(x, 0, x, 0, active); }

void advance(Field& x, Field& p, const Field& r, const Factors& alpha, const Factors& beta, const Factors& zeta,
             const RhsMask& active) {
  with_pack(x.precision(), [&]<class P>(P) { advance_each<P>(x, p, r, alpha, beta, zeta, active); });
}

void copy_rhs(Field& to, int first_to, const Field& from, int first_from, int count) {
  with_pack(to.precision(), [&]<class P>(P) {
    copy_each<P>(from.packs(), to, {first_to}, from, {first_from}, count, from.components());
  });
}

void copy_components(Field& to, Corner to_corner, const Field& from, Corner from_corner, int sources, int components) {
  with_pack(to.precision(),
            [&]<class P>(P) { copy_each<P>(to.packs(), to, to_corner, from, from_corner, sources, components); });
}

std::vector<double> norm2_by_label(const Field& x, const int* labels, int count) {
  const Sums sums(x.lattice(), count);
  const auto total = view(sums);
  const auto in = view<Complex<>>(x);
  for_each_pack(
      x.packs(), x.rhs_count(),
      SITE_LAMBDA(unsigned pack, unsigned s) { total.add_by_label(0, labels, pack, site_norm2(in, pack, s)); });
  return sums.totals();
}

std::vector<double> norm2_by_time(const Field& x) {
  return norm2_by_label(x, x.lattice().times(), x.lattice().extents()[kTime]);
}

}  // namespace quarry

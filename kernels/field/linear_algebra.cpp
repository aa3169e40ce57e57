#include "kernels/field/linear_algebra.h"

#include "kernels/field/kernel.h"

namespace quarry {
namespace {

template <class Body>
struct OnActiveRhs {
  RhsList rhs_list;
  Body body;

  SITE void operator()(unsigned pack, unsigned i) const { body(pack, rhs_list.at[i]); }
};

/// Calls body(pack, rhs).
template <class Body>
void for_each_active(const Field& field, const RhsMask& active, const Body& body) {
  const RhsList rhs_list(active, field.rhs_count());
  for_each_pack(field.packs(), rhs_list.count, OnActiveRhs<Body>{rhs_list, body});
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
void add_complex_dots(const Sums& sums, const Field& x, const Field& y, const RhsMask& active) {
  const auto total = view(sums);
  const auto left = view<Complex<P>>(x);
  const auto right = view<Complex<P>>(y);
  for_each_active(
      x, active, SITE_LAMBDA(unsigned pack, unsigned s) {
        Complex<P> sum{};
        for (unsigned c = 0; c < left.components; ++c) {
          sum = fused(conj(left.load(pack, s, c)), right.load(pack, s, c), sum);
        }
        total.add(s, sum.re);
        total.add(left.rhs_count + s, sum.im);
      });
}

template <class P>
void add_complex_multiple(Field& y, const ComplexScalars& a, const Field& x, const RhsMask& active) {
  const auto in = view<Complex<P>>(x);
  const auto out = view<Complex<P>>(y);
  for_each_active(
      y, active, SITE_LAMBDA(unsigned pack, unsigned s) {
        const Complex<P> factor{splat<P>(a.re.at[s]), splat<P>(a.im.at[s])};
        for (unsigned c = 0; c < out.components; ++c) {
          out.store(fused(factor, in.load(pack, s, c), out.load(pack, s, c)), pack, s, c);
        }
      });
}

template <class P>
void combine(Field& y, const Scalars& a, const Field& x, const Scalars& b, const RhsMask& active) {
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

/// On a CPU the two precisions have different layouts, so each lane is fetched alone.
template <class P, class Other>
void combine_converting(Field& y, const Scalars& a, const Field& x, const Scalars& b, const RhsMask& active) {
  const auto in = view<Complex<Other>>(x);
  const auto out = view<Complex<P>>(y);
  const int* slots = kOnGpu ? nullptr : y.tables().slots_in(x.tables().layout());
  for_each_active(
      y, active, SITE_LAMBDA(unsigned pack, unsigned s) {
        const Scalar<Other>* reals[kLanes<P>];
        UNROLL for (int lane = 0; lane < kLanes<P>; ++lane) {
          const unsigned slot = kOnGpu ? pack : slots[pack * kLanes<P> + lane];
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
void advance_each(Field& x, Field& p, const Field& r, const Scalars& alpha, const Scalars& beta, const Scalars& zeta,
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
void copy_each(Field& to, Corner to_corner, const Field& from, Corner from_corner, int rhs_count, int components) {
  const auto in = view<Complex<P>>(from);
  const auto out = view<Complex<P>>(to);
  for_each_pack(
      to.packs(), rhs_count, SITE_LAMBDA(unsigned pack, unsigned s) {
        for (int c = 0; c < components; ++c) {
          out.store(in.load(pack, from_corner.rhs + s, from_corner.component + c), pack, to_corner.rhs + s,
                    to_corner.component + c);
        }
      });
}

}  // namespace

Numbers norm2(const Field& x, const RhsMask& active) { return real_dot(x, x, active); }

Numbers real_dot(const Field& x, const Field& y, const RhsMask& active) {
  const Sums sums(x, x.rhs_count());
  add_real_dot(sums, x, y, active);
  return sums.totals();
}

void add_real_dot(const Sums& sums, const Field& x, const Field& y, const RhsMask& active) {
  require_alike(x, y);
  with_pack(x.precision(), [&]<class P>(P) { add_dots<P>(sums, x, y, active); });
}

ComplexScalars dot(const Field& x, const Field& y, const RhsMask& active) {
  require_alike(x, y);
  const Sums sums(x, 2 * x.rhs_count());
  with_pack(x.precision(), [&]<class P>(P) { add_complex_dots<P>(sums, x, y, active); });
  const Numbers parts = sums.totals();
  const auto middle = parts.begin() + x.rhs_count();
  return {Numbers(parts.begin(), middle), Numbers(middle, parts.end())};
}

void caxpy(Field& y, const ComplexScalars& a, const Field& x, const RhsMask& active) {
  require_alike(x, y);
  with_pack(y.precision(), [&]<class P>(P) { add_complex_multiple<P>(y, a, x, active); });
}

void axpby(Field& y, const Scalars& a, const Field& x, const Scalars& b, const RhsMask& active) {
  require_alike(x, y);
  with_pack(y.precision(), [&]<class P>(P) {
    if (x.precision() == y.precision()) return combine<P>(y, a, x, b, active);
    combine_converting<P, std::conditional_t<kIsDouble<P>, Floats, Doubles>>(y, a, x, b, active);
  });
}

void set_zero(Field& x, const RhsMask& active) { axpby(x, 0, x, 0, active); }

void advance(Field& x, Field& p, const Field& r, const Scalars& alpha, const Scalars& beta, const Scalars& zeta,
             const RhsMask& active) {
  with_pack(x.precision(), [&]<class P>(P) { advance_each<P>(x, p, r, alpha, beta, zeta, active); });
}

void copy_rhs(Field& to, int first_to, const Field& from, int first_from, int count) {
  if (to.shape() != from.shape()) throw std::logic_error("right-hand sides were copied between unlike fields");
  copy_components(to, {first_to}, from, {first_from}, count, from.components());
}

void copy_components(Field& to, Corner to_corner, const Field& from, Corner from_corner, int rhs_count,
                     int components) {
  with_pack(to.precision(), [&]<class P>(P) { copy_each<P>(to, to_corner, from, from_corner, rhs_count, components); });
}

std::vector<double> norm2_by_label(const Field& x, const int* labels, int count) {
  const Sums sums(x, count);
  const auto total = view(sums);
  const auto in = view<Complex<>>(x);
  for_each_pack(
      x.packs(), x.rhs_count(),
      SITE_LAMBDA(unsigned pack, unsigned s) { total.add_by_label(0, labels, pack, site_norm2(in, pack, s)); });
  return sums.totals();
}

std::vector<double> norm2_by_time(const Field& x) {
  return norm2_by_label(x, x.tables().times(), x.lattice().extents()[kTime]);
}

}  // namespace quarry

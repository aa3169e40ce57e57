// The vector updates of linear_algebra.h.
#include "kernels/field/linear_algebra.h"

#include "kernels/field/storage.h"

namespace quarry {
namespace {

/// Calls work(type_identity<Out>, type_identity<In>) with the parts of two fields. They have one precision, or `in` has
/// 16 bits and `out` single precision.
template <class Work>
void with_parts(const Field& out, const Field& in, const Work& work) {
  if (out.precision() == in.precision()) return with_part(in, [&](auto part) { work(part, part); });
  if (in.precision() != Precision::fixed16) throw std::logic_error("a kernel was given fields of unlike precisions");
  with_fixed16_part(
      in, [&]<class In>(std::type_identity<In> part) { work(std::type_identity<typename In::Values>{}, part); });
}

template <class Out, class In>
void add_each_multiple(Field& y, const std::vector<ComplexScalars>& a, const std::vector<const Field*>& xs,
                       const RhsMask& active, Scalars b) {
  using P = typename Out::Pack;
  const auto out = view<Out>(y);
  for (std::size_t first = 0; first < xs.size(); first += FieldList<In>::kMaxFields, b = 1) {
    const FieldList<In> in(xs, first);
    std::array<std::array<Number<Scalar<P>>, kMaxRhs>, FieldList<In>::kMaxFields> factors{};
    for (unsigned i = 0; i < in.count; ++i) {
      for (int s = 0; s < y.rhs_count(); ++s) {
        factors[i][s] = {static_cast<Scalar<P>>(a[first + i].re[s]), static_cast<Scalar<P>>(a[first + i].im[s])};
      }
    }
    for_each_part(
        y, active, parts_of<Out>(y), SITE_LAMBDA(unsigned pack, unsigned s, unsigned part) {
          auto sum = decoded(out.load(pack, s, part));
          UNROLL for (Complex<P>& z : sum.at) z = splat<P>(b.at[s]) * z;
          for (unsigned i = 0; i < in.count; ++i) {
            if (factors[i][s].re == 0 && factors[i][s].im == 0) continue;
            const Complex<P> factor{factors[i][s].re - P{}, factors[i][s].im - P{}};
            const auto x = decoded(in.at[i].load(pack, s, part));
            UNROLL for (int c = 0; c < Out::Values::kCount; ++c) sum.at[c] = fused(factor, x.at[c], sum.at[c]);
          }
          out.store(encoded<Out>(sum), pack, s, part);
        });
  }
}

template <class Out, class In>
void combine(Field& y, const Scalars& a, const Field& x, const Scalars& b, const RhsMask& active) {
  using P = typename Out::Pack;
  const auto in = view<In>(x);
  const auto out = view<Out>(y);
  for_each_part(
      y, active, parts_of<Out>(y), SITE_LAMBDA(unsigned pack, unsigned s, unsigned part) {
        typename Out::Values sum;
        UNROLL for (Complex<P>& z : sum.at) z = Complex<P>{};
        if (a.at[s] != 0) {
          const auto values = decoded(in.load(pack, s, part));
          UNROLL for (int c = 0; c < Out::Values::kCount; ++c) sum.at[c] = splat<P>(a.at[s]) * values.at[c];
        }
        if (b.at[s] != 0) add_multiple(sum, splat<P>(b.at[s]), decoded(out.load(pack, s, part)));
        out.store(encoded<Out>(sum), pack, s, part);
      });
}

/// On a CPU single and double precision have different layouts, so each lane is fetched alone.
template <class P, class Other>
void combine_converting(Field& y, const Scalars& a, const Field& x, const Scalars& b, const RhsMask& active) {
  const auto in = view<Complex<Other>>(x);
  const auto out = view<Complex<P>>(y);
  const int* slots = kOnGpu ? nullptr : y.tables().slots_in(x.tables().layout());
  // A GPU needs more threads than a small lattice has sites.
  const unsigned each = kOnGpu && y.components() % kSpins == 0 ? kSpins : y.components();
  for_each_part(
      y, active, y.components() / each, SITE_LAMBDA(unsigned pack, unsigned s, unsigned part) {
        const Scalar<Other>* reals[kLanes<P>];
        UNROLL for (int lane = 0; lane < kLanes<P>; ++lane) {
          const unsigned slot = kOnGpu ? pack : slots[pack * kLanes<P> + lane];
          reals[lane] = reinterpret_cast<Scalar<Other>*>(in.address(slot / kLanes<Other>, s, 0)) + slot % kLanes<Other>;
        }
        for (unsigned c = part * each; c < (part + 1) * each; ++c) {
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

template <class Solution, class Part>
struct AdvanceKernel {
  using P = typename Part::Pack;
  static constexpr std::size_t kMostEntries = 48;

  struct Entry {
    Complex<P>*x, *p;
    Scalar<P> alpha, beta, zeta;
    unsigned rhs;
  };

  SITE void operator()(unsigned pack, unsigned item) const {
    if constexpr (kOnGpu) {
      advance_part(pack, entries[item / parts], item % parts);
    } else {
      for (unsigned part = 0; part < parts; ++part) advance_part(pack, entries[item], part);
    }
  }

  SITE void advance_part(unsigned pack, const Entry& entry, unsigned part) const {
    const View<Solution> x{entry.x, solution.first_pack, solution.rhs_count, solution.components};
    const View<Part> p{entry.p, direction.first_pack, direction.rhs_count, direction.components};
    const auto old = decoded(p.load(pack, entry.rhs, part));
    auto sum = decoded(x.load(pack, entry.rhs, part));
    auto next = decoded(residual.load(pack, entry.rhs, part));
    add_multiple(sum, entry.alpha - P{}, old);
    UNROLL for (Complex<P>& z : next.at) z = (entry.zeta - P{}) * z;
    add_multiple(next, entry.beta - P{}, old);
    x.store(encoded<Solution>(sum), pack, entry.rhs, part);
    p.store(encoded<Part>(next), pack, entry.rhs, part);
  }

  /// The first two are those of any entry.
  View<Solution> solution;
  View<Part> direction, residual;
  unsigned parts;
  std::array<Entry, kMostEntries> entries{};
};

template <class Solution, class Part>
void advance_each(const std::vector<CgStep>& steps, const Field& r) {
  using Kernel = AdvanceKernel<Solution, Part>;
  using Real = Scalar<typename Part::Pack>;
  Kernel kernel{view<Solution>(steps.front().x), view<Part>(steps.front().p), view<Part>(r), parts_of<Part>(r)};
  unsigned count = 0;
  const auto launch = [&] { for_each_pack(r.packs(), std::exchange(count, 0) * (kOnGpu ? kernel.parts : 1), kernel); };
  for (const CgStep& step : steps) {
    for (int rhs = 0; rhs < r.rhs_count(); ++rhs) {
      if (!step.active[rhs]) continue;
      kernel.entries[count] = {view<Solution>(step.x).data,        view<Part>(step.p).data,
                               static_cast<Real>(step.alpha[rhs]), static_cast<Real>(step.beta[rhs]),
                               static_cast<Real>(step.zeta[rhs]),  static_cast<unsigned>(rhs)};
      if (++count == Kernel::kMostEntries) launch();
    }
    // A core's cache and prefetcher cannot follow the fields of all shifts at once.
    if (!kOnGpu && count > 0) launch();
  }
  if (count > 0) launch();
}

template <class P>
void copy_each(Field& to, Corner to_corner, const Field& from, Corner from_corner, int rhs_count, int components) {
  const auto in = view_of_words<Complex<P>>(from);
  const auto out = view_of_words<Complex<P>>(to);
  for_each_pack(
      to.packs(), rhs_count, SITE_LAMBDA(unsigned pack, unsigned s) {
        for (int c = 0; c < components; ++c) {
          out.store(in.load(pack, from_corner.rhs + s, from_corner.component + c), pack, to_corner.rhs + s,
                    to_corner.component + c);
        }
      });
}

}  // namespace

void add_multiples(Field& y, const std::vector<ComplexScalars>& a, const std::vector<const Field*>& xs,
                   const RhsMask& active, const Scalars& b) {
  if (xs.empty()) return;
  for (const Field* x : xs) require_alike(*x, y);
  with_parts(y, *xs.front(), [&]<class Out, class In>(std::type_identity<Out>, std::type_identity<In>) {
    add_each_multiple<Out, In>(y, a, xs, active, b);
  });
}

void axpby(Field& y, const Scalars& a, const Field& x, const Scalars& b, const RhsMask& active) {
  require_alike(x, y);
  const auto goes = [&](Precision from, Precision to) { return x.precision() == from && y.precision() == to; };
  if (goes(Precision::float32, Precision::float64)) return combine_converting<Doubles, Floats>(y, a, x, b, active);
  if (goes(Precision::float64, Precision::float32)) return combine_converting<Floats, Doubles>(y, a, x, b, active);
  if (goes(Precision::fixed16, Precision::float64)) return axpby(y, a, x.copy_in(Precision::float32), b, active);
  if (goes(Precision::float64, Precision::fixed16)) {
    // The factor comes first, since it may be what brings x within the range of single precision.
    Field rounded(x.shape().in(Precision::float32), x.rhs_count());
    axpby(rounded, a, x, 0, active);
    return axpby(y, 1, rounded, b, active);
  }
  if (goes(Precision::float32, Precision::fixed16)) {
    return with_fixed16_part(
        y, [&]<class Out>(std::type_identity<Out>) { combine<Out, typename Out::Values>(y, a, x, b, active); });
  }
  with_parts(y, x, [&]<class Out, class In>(std::type_identity<Out>, std::type_identity<In>) {
    combine<Out, In>(y, a, x, b, active);
  });
}

void set_zero(Field& x, const RhsMask& active) { axpby(x, 0, x, 0, active); }

void advance(const std::vector<CgStep>& steps, const Field& r) {
  if (steps.empty()) return;
  with_part(r, [&]<class Part>(std::type_identity<Part>) { advance_each<typename Part::Values, Part>(steps, r); });
}

void copy_rhs(Field& to, int first_to, const Field& from, int first_from, int count) {
  if (to.shape() != from.shape()) throw std::logic_error("right-hand sides were copied between unlike fields");
  copy_components(to, {first_to}, from, {first_from}, count, from.components());
}

void copy_components(Field& to, Corner to_corner, const Field& from, Corner from_corner, int rhs_count,
                     int components) {
  if (to.precision() != from.precision()) throw std::logic_error("numbers were copied between precisions");
  with_pack(to.precision(), [&]<class P>(P) { copy_each<P>(to, to_corner, from, from_corner, rhs_count, components); });
}

}  // namespace quarry

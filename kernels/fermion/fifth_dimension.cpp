#include "kernels/fermion/fifth_dimension.h"

#include "kernels/fermion/mix_view.h"
#include "kernels/fermion/spin.h"
#include "kernels/gauge/colours.h"

namespace quarry {
namespace {

/// For each spin, y_s = x_s + k y_{s-1} runs up or down through the slices. A first pass finds the y at its start.
template <int N, class P>
void run_through_slices(const FifthOperator& op, Dagger dagger, Field& out, const Field& in, const Mix& mix) {
  using Vector = ColourVector<N, P>;
  const auto x = view<Vector>(in);
  const MixView<N, P> result(out, mix);
  const int slices = in.components() / (kSpins * N);
  const double wall = -op.mass / (1 + op.mass * std::pow(op.k, slices));
  const bool upper_spins_rise = dagger == Dagger::no;
  for_each_pack(
      in.packs(), kSpins * result.sources.count, SITE_LAMBDA(unsigned pack, unsigned item) {
        const unsigned source = result.sources.at[item / kSpins];
        const unsigned spin = item % kSpins;
        const auto part = [&](int i) { return ((spin < 2) == upper_spins_rise ? i : slices - 1 - i) * kSpins + spin; };
        const auto after = [&](const Vector& before, int i) {
          Vector y = x.load(pack, source, part(i));
          UNROLL for (int c = 0; c < N; ++c) y.at[c] = fused(splat<P>(op.k), before.at[c], y.at[c]);
          return y;
        };

        Vector before{};
        for (int i = op.k == 0 ? slices - 1 : 0; i < slices; ++i) before = after(before, i);
        UNROLL for (int c = 0; c < N; ++c) before.at[c] = splat<P>(wall) * before.at[c];
        P norm{};
        for (int i = 0; i < slices; ++i) {
          const Vector y = after(before, i);
          Vector sum;
          UNROLL for (int c = 0; c < N; ++c) sum.at[c] =
              fused(splat<P>(op.same), y.at[c], splat<P>(op.next) * before.at[c]);
          norm += result.store(sum, pack, source, part(i));
          before = y;
        }
        result.add_norm(source, norm);
      });
}

}  // namespace

void FifthOperator::apply(Dagger dagger, Field& out, const Field& in, const Mix& mix) const {
  with_colours_and_pack<2, 4>(colours, in,
                              [&]<class P>(auto n, P) { run_through_slices<n, P>(*this, dagger, out, in, mix); });
}

}  // namespace quarry

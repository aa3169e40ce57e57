// A kernel's side of FifthOperator.
#pragma once

#include "kernels/fermion/fifth_dimension.h"
#include "kernels/fermion/mix_view.h"
#include "kernels/fermion/spin.h"

namespace quarry {

template <int N, class P>
class FifthView {
 public:
  FifthView(const FifthOperator& op, Dagger dagger, Field& out, const Field& in, const Mix& mix)
      : op_(op),
        x_(view<Vector>(in)),
        result_(out, mix),
        slices_(in.components() / (kSpins * N)),
        wall_(-op.mass / (1 + op.mass * std::pow(op.k, slices_))),
        upper_spins_rise_(dagger == Dagger::no) {}

  /// The items of a pack: each active source's spins.
  [[nodiscard]] unsigned depth() const { return kSpins * result_.sources.count; }

  /// y_s = x_s + k y_{s-1} runs up or down through the slices. A first pass finds the y at its start.
  SITE void operator()(unsigned pack, unsigned item) const {
    const unsigned source = result_.sources.at[item / kSpins];
    const unsigned spin = item % kSpins;
    const auto part = [&](int i) { return ((spin < 2) == upper_spins_rise_ ? i : slices_ - 1 - i) * kSpins + spin; };
    const auto after = [&](const Vector& before, Vector x) {
      UNROLL for (int c = 0; c < N; ++c) x.at[c] = fused(splat<P>(op_.k), before.at[c], x.at[c]);
      return x;
    };

    Vector before{};
    for (int i = op_.k == 0 ? slices_ - 1 : 0; i < slices_; ++i) before = after(before, x_.load(pack, source, part(i)));
    UNROLL for (int c = 0; c < N; ++c) before.at[c] = splat<P>(wall_) * before.at[c];
    P norm{};
    Vector coming = x_.load(pack, source, part(0));
    for (int i = 0; i < slices_; ++i) {
      const Vector y = after(before, coming);
      // Before the store, behind which a GPU would have to wait with it.
      if (i + 1 < slices_) coming = x_.load(pack, source, part(i + 1));
      Vector sum;
      UNROLL for (int c = 0; c < N; ++c) sum.at[c] =
          fused(splat<P>(op_.same), y.at[c], splat<P>(op_.next) * before.at[c]);
      norm += result_.store(sum, pack, source, part(i));
      before = y;
    }
    result_.add_norm(source, norm);
  }

 private:
  using Vector = ColourVector<N, P>;

  FifthOperator op_;
  View<Vector> x_;
  MixView<N, P> result_;
  int slices_;
  double wall_;
  bool upper_spins_rise_;
};

}  // namespace quarry

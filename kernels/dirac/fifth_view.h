// The view through which a kernel applies a FifthOperator.
#pragma once

#include "kernels/dirac/epilogue_view.h"
#include "kernels/dirac/fifth_dimension.h"
#include "kernels/dirac/spin.h"

namespace quarry {

template <int N, class P>
class FifthView {
 public:
  using Vector = ColourVector<N, P>;

  /// `rereads` says that the operator's input is stored in `out`.
  FifthView(const FifthOperator& op, Dagger dagger, Field& out, const Epilogue& epilogue, bool rereads)
      : op_(op),
        result_(out, epilogue, rereads),
        slices_(out.type().slices()),
        wall_(-op.mass / (1 + op.mass * std::pow(op.k, slices_))),
        upper_spins_rise_(dagger == Dagger::no) {}

  /// Returns the number of items for each pack: one for each spin of each active right-hand side.
  [[nodiscard]] unsigned items() const { return kSpins * result_.rhs_list.count; }

  SITE const EpilogueView<N, P>& result() const { return result_; }

  /// Applies the operator to one spin. The inverse is the recursion y_s = x_s + k y_{s-1}, which runs up or down
  /// through the slices according to the spin's chirality. A first pass finds the value that enters through the wall.
  SITE void apply(const View<Vector>& in, unsigned pack, unsigned item) const {
    const unsigned rhs = result_.rhs_list.at[item / kSpins];
    const unsigned spin = item % kSpins;
    const bool rises = (spin < 2) == upper_spins_rise_;
    const auto part = [&](int i) { return (rises ? i : slices_ - 1 - i) * kSpins + spin; };
    const auto after = [&](const Vector& before, Vector x) {
      UNROLL for (int c = 0; c < N; ++c) x.at[c] = fused(splat<P>(op_.k), before.at[c], x.at[c]);
      return x;
    };

    Vector before{};
    Vector run[kRun]{};
    const auto load_run = [&](int first) INLINED {
      over_run(first, [&](int j) INLINED { run[j] = in.load(pack, rhs, part(first + j)); });
    };
    ROLLED for (int first = op_.k == 0 ? slices_ - 1 : 0; first < slices_; first += kRun) {
      load_run(first);
      over_run(first, [&](int j) INLINED { before = after(before, run[j]); });
    }
    UNROLL for (int c = 0; c < N; ++c) before.at[c] = splat<P>(wall_) * before.at[c];

    const P twist = splat<P>(rises ? op_.twist : -op_.twist);
    P norm{};
    typename EpilogueView<N, P>::Operands operands[kRun]{};
    ROLLED for (int first = 0; first < slices_; first += kRun) {
      load_run(first);
      over_run(first, [&](int j) INLINED { result_.template load<false>(operands[j], pack, rhs, part(first + j)); });
      over_run(first, [&](int j) INLINED {
        const Vector y = after(before, run[j]);
        Vector sum;
        UNROLL for (int c = 0; c < N; ++c) {
          sum.at[c] = fused(splat<P>(op_.same), y.at[c], splat<P>(op_.next) * before.at[c]);
          if (op_.twist != 0) sum.at[c] = fused(twist, times_i(1, y.at[c]), sum.at[c]);
        }
        norm += result_.template store<false>(sum, operands[j], pack, rhs, part(first + j));
        before = y;
      });
    }
    result_.add_norm(rhs, norm);
  }

 private:
  /// A GPU loads this many slices together, so that it does not wait for each in turn.
  static constexpr int kRun = kOnGpu ? 4 : 1;

  template <class Work>
  SITE void over_run(int first, const Work& work) const {
    UNROLL for (int j = 0; j < kRun; ++j) {
      if (first + j < slices_) work(j);
    }
  }

  FifthOperator op_;
  EpilogueView<N, P> result_;
  int slices_;
  double wall_;
  bool upper_spins_rise_;
};

}  // namespace quarry

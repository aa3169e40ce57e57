// The view through which a kernel applies a FifthOperator to the slices that a team holds.
#pragma once

#include <cmath>
#include <limits>

#include "kernels/device/site_team.h"
#include "kernels/dirac/fifth_dimension.h"
#include "kernels/dirac/spin.h"

namespace quarry {

template <int N, class P>
class FifthView {
 public:
  using Team = SiteTeam<kSpins * N, P>;

  FifthView(const FifthOperator& op, Dagger dagger, int slices)
      : same_(op.same),
        twist_(op.twist),
        chiralities_{{op, op.skew, slices}, {op, 1 / op.skew, slices}},
        upper_spins_rise_(dagger == Dagger::no) {
    const double k = std::abs(op.k) * std::max(op.skew, 1 / op.skew);
    for (double weight = k; wall_slices_ < slices && weight > std::numeric_limits<Scalar<P>>::epsilon() / 8;
         weight *= k)
      ++wall_slices_;
  }

  /// Replaces the team's numbers, once all members have put theirs.
  SITE void apply(const Team& team) const {
    team.sync();
    const unsigned stride = kOnGpu ? team.members : 1;
    ROLLED for (unsigned run = team.first; run < kSpins * N / kRun; run += stride) {
      twist_ != 0 ? apply_to_run<true>(team, run * kRun) : apply_to_run<false>(team, run * kRun);
    }
    team.sync();
  }

 private:
  /// The coefficients for one chirality, whose L has a factor.
  struct Chirality {
    Chirality(const FifthOperator& op, double factor, int slices)
        : next(op.next * factor), k(op.k * factor), wall(-op.mass / (1 + op.mass * std::pow(op.k * factor, slices))) {}

    Scalar<P> next, k, wall;
  };

  /// The numbers of one slice that a call takes together.
  static constexpr int kRun = kOnGpu ? 1 : N;
  /// A GPU loads this many slices together, so that it does not wait for each in turn.
  static constexpr int kAhead = kOnGpu ? 8 : 1;

  /// The inverse is the recursion y_s = x_s + k y_{s-1}, which runs up or down through the slices according to the
  /// chirality. A first pass finds the value that enters through the wall.
  template <bool Twisted>
  SITE void apply_to_run(const Team& team, unsigned first) const {
    const bool rises = (first < 2 * N) == upper_spins_rise_;
    const int slices = static_cast<int>(team.members);
    const int step = rises ? team.member_stride() : -team.member_stride();
    const int across = team.number_stride();
    Complex<P>* x = &team.at(rises ? 0 : slices - 1, first);
    const Chirality& own = chiralities_[first < 2 * N ? 0 : 1];
    const P k = own.k - P{};

    Complex<P> before[kRun]{};
    for (int s = slices - wall_slices_; s < slices; ++s) {
      UNROLL for (int c = 0; c < kRun; ++c) before[c] = fused(k, before[c], x[s * step + c * across]);
    }
    UNROLL for (Complex<P>& z : before) z = (own.wall - P{}) * z;

    const P twist = (rises ? twist_ : -twist_) - P{};
    ROLLED for (int done = 0; done < slices; done += kAhead, x += kAhead * step) {
      Complex<P> held[kAhead][kRun];
      UNROLL for (int i = 0; i < kAhead * kRun; ++i) {
        if (done + i / kRun < slices) held[i / kRun][i % kRun] = x[i / kRun * step + i % kRun * across];
      }
      UNROLL for (int i = 0; i < kAhead * kRun; ++i) {
        if (done + i / kRun >= slices) break;
        const Complex<P> y = fused(k, before[i % kRun], held[i / kRun][i % kRun]);
        Complex<P> sum = fused(same_ - P{}, y, (own.next - P{}) * before[i % kRun]);
        if (Twisted) sum = fused(twist, times_i(1, y), sum);
        x[i / kRun * step + i % kRun * across] = sum;
        before[i % kRun] = y;
      }
    }
  }

  Scalar<P> same_, twist_;
  /// A kernel indexes these. Selecting between two members would make the Dslash spill registers on a GPU.
  Chirality chiralities_[2];
  /// Slices further from the wall add less than rounding to what crosses it.
  int wall_slices_ = 1;
  bool upper_spins_rise_;
};

}  // namespace quarry

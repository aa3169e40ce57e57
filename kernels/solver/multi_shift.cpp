#include "kernels/solver/multi_shift.h"

#include <algorithm>
#include <cmath>
#include <optional>

namespace quarry {
namespace {

/// A solution in single precision would gather the rounding of every iteration.
constexpr int kIterationsPerFlush = 32;

class MultiShift {
 public:
  MultiShift(const ShiftedSystems& systems, Effort& effort)
      : systems_(systems),
        effort_(effort),
        depth_(systems.b.rhs_count()),
        least_(std::ranges::min_element(systems.shifts) - systems.shifts.begin()),
        r_(systems.a.vector(depth_)),
        goals_(depth_),
        memory_(depth_) {
    const Numbers bb = norm2(systems.b);
    RhsMask active;
    Factors scales(0);
    for (int s = 0; s < depth_; ++s) {
      active[s] = bb[s] > systems.goals[s] && !effort.is_spent(s);
      if (!active[s]) continue;
      sizes_.at[s] = std::sqrt(bb[s]);
      scales.at[s] = 1 / sizes_.at[s];
      goals_[s] = systems.goals[s] / bb[s];
    }
    axpby(r_, scales, systems.b, 0);
    pp_ = rr_ = norm2(r_);
    for (const double shift : systems.shifts) {
      shifts_.push_back({shift - systems.shifts[least_], Field::zero_like(systems.b), r_.copy(), active});
      if (r_.precision() != Precision::float64) shifts_.back().gain = Field::zero_like(r_);
    }
  }

  std::vector<Field> run(const Progress& progress) {
    for (int iteration = 1; shifts_[least_].active.any(); ++iteration) {
      iterate();
      if (iteration % kIterationsPerFlush == 0) flush();
      progress();
    }
    flush();
    std::vector<Field> solutions;
    solutions.reserve(shifts_.size());
    for (Shift& shift : shifts_) solutions.push_back(std::move(shift.x));
    return solutions;
  }

 private:
  /// Its residual is zeta times that of the least shift.
  struct Shift {
    double excess;
    Field x, p;
    RhsMask active;
    /// What x has gained since the last flush, in single precision.
    std::optional<Field> gain{};
    RhsMask has_gain{};
    Factors zeta = 1;
    /// zeta over the one before.
    Factors ratio = 1;
  };

  void iterate() {
    const Field& p = shifts_[least_].p;
    const RhsMask active = shifts_[least_].active;
    const double least = systems_.shifts[least_];
    const Numbers pap = systems_.a.start_and_measure(p, active);
    Numbers alpha(depth_);
    Epilogue epilogue{.out_scale = 1, .x = &p, .active = active};
    for (int s = 0; s < depth_; ++s) {
      if (active[s]) alpha[s] = rr_[s] / (pap[s] + least * pp_[s]);
      epilogue.x_scale.at[s] = -alpha[s] * least;
      epilogue.scale.at[s] = -alpha[s];
    }
    const Numbers rr = systems_.a.finish_and_measure(r_, epilogue);

    Numbers beta(depth_);
    for (int s = 0; s < depth_; ++s) {
      if (!active[s]) continue;
      beta[s] = rr[s] / rr_[s];
      rr_[s] = rr[s];
      pp_[s] = rr[s] + beta[s] * beta[s] * pp_[s];
      ++effort_.iterations[s];
      if (!std::isfinite(beta[s])) {
        retire(s);
      } else if (s == 0 && systems_.spectrum != nullptr) {
        systems_.spectrum->add_iteration(alpha[s], beta[s], least);
      }
    }
    for (Shift& shift : shifts_) advance_shift(shift, alpha, beta);
    for (int s = 0; s < depth_; ++s) {
      if (!active[s]) continue;
      memory_[s] = beta[s] / alpha[s];
      const auto left = std::ranges::count_if(shifts_, [&](const Shift& shift) { return shift.active[s]; });
      if (effort_.is_spent(s) || !shifts_[least_].active[s] || (systems_.leaves_last && left == 1)) retire(s);
    }
  }

  void advance_shift(Shift& shift, const Numbers& alpha, const Numbers& beta) {
    const RhsMask active = shift.active;
    Factors own_alpha(0);
    Factors own_beta(0);
    for (int s = 0; s < depth_; ++s) {
      if (!active[s]) continue;
      double& ratio = shift.ratio.at[s];
      ratio = 1 / (1 + alpha[s] * (shift.excess + memory_[s] * (1 - ratio)));
      shift.zeta.at[s] *= ratio;
      own_alpha.at[s] = alpha[s] * ratio * (shift.gain ? 1 : sizes_.at[s]);
      own_beta.at[s] = beta[s] * ratio * ratio;
      shift.active[s] = shift.zeta.at[s] * shift.zeta.at[s] * rr_[s] > goals_[s];
    }
    advance(shift.gain ? *shift.gain : shift.x, shift.p, r_, own_alpha, own_beta, shift.zeta, active);
    shift.has_gain |= active;
  }

  void retire(int source) {
    for (Shift& shift : shifts_) shift.active.reset(source);
  }

  void flush() {
    for (Shift& shift : shifts_) {
      if (!shift.gain) continue;
      axpby(shift.x, sizes_, *shift.gain, 1, shift.has_gain);
      set_zero(*shift.gain, shift.has_gain);
      shift.has_gain.reset();
    }
  }

  const ShiftedSystems& systems_;
  Effort& effort_;
  int depth_;
  std::size_t least_;
  /// The inner vectors are those for b / |b|.
  Factors sizes_ = 0;
  Field r_;
  Numbers goals_, rr_, pp_;
  /// beta / alpha of the iteration before.
  Numbers memory_;
  std::vector<Shift> shifts_;
};

}  // namespace

std::vector<Field> multi_shift_cg(const ShiftedSystems& systems, Effort& effort, const Progress& progress) {
  return MultiShift(systems, effort).run(progress);
}

}  // namespace quarry

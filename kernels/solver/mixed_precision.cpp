#include "kernels/solver/mixed_precision.h"

#include <algorithm>
#include <cmath>

namespace quarry {
namespace {

// Reductions and gaps are ratios of squared residuals.

/// The reduction from its peak at which the residual is recomputed.
constexpr double kUpdateReduction = 1e-3;
/// In a slow solve, updates cost little beside the iterations, and earlier ones disturb it less.
constexpr double kSlowUpdateReduction = 0.1;
constexpr int kSlowIterations = 50;
/// The reduction after which the preconditioner is applied again.
constexpr double kPreconditionerReduction = 1e-6;
/// A true residual this far above the recursive one shows that the sloppy iteration has gone astray. Its direction is
/// then dropped, since CG never recovers from a poor one.
constexpr double kResidualGap = 2;
constexpr int kMaxGaps = 3;
/// Where rounding lets the largest modes back in, the residual swings widely and falls little. A stage has stalled
/// when it has made so many more updates than its lowest residual has lost powers of ten.
constexpr int kMaxFutileUpdates = 25;
/// How often the recursive residual may meet the goal while the true one, which is then at its floor, does not.
constexpr int kMaxMisses = 3;

/// A x = b with the exact operator, and its true residual.
struct ExactSystem {
  void recompute_residual(const RhsMask& which) {
    axpby(r, 1, b, 0, which);
    rr = where(which, a.apply_and_norm2(r, x, {.out_scale = 1, .scale = -1, .active = which}), rr);
    require_finite();
  }

  void require_finite() const {
    if (!std::ranges::all_of(rr.at, [](double value) { return std::isfinite(value); })) {
      throw NumericalError("the residual is not finite");
    }
  }

  void precondition(const RhsMask& which) {
    if (preconditioner == nullptr || which.none()) return;
    preconditioned_rr = where(which, rr, preconditioned_rr);
    preconditioner->apply(x, r, {.out_scale = 1, .active = which});
    recompute_residual(which);
  }

  const Operator& a;
  const Operator* preconditioner;
  Field& r;
  Field b = r.copy();
  Field x = Field::zero_like(r);
  Scalars rr = norm2(r);
  /// The residual when the preconditioner was last applied.
  Scalars preconditioned_rr = HUGE_VAL;
};

/// The sloppy vectors are the true ones divided by `norms`, and every residual in this class is in those units.
class ReliableUpdates final : public Convergence {
 public:
  ReliableUpdates(ExactSystem& system, const Scalars& goals, const Normalised& sloppy_r,
                  const MixedPrecision::Stage& stage, bool is_last_stage, IterationBudget& budget)
      : Convergence(system.rr / sloppy_r.norms / sloppy_r.norms, goals / sloppy_r.norms / sloppy_r.norms,
                    sloppy_r.field.precision(), budget),
        system_(system),
        norms_(sloppy_r.norms),
        stage_(stage),
        is_last_stage_(is_last_stage),
        states_(budget.rhs_count()) {
    for_each_rhs(active_, [&](int rhs) { begin_cycle(rhs); });
  }

  RhsMask replace_residual(Field& correction, Field& r, const RhsMask& due) override {
    axpby(system_.x, norms_, correction, 1, due);
    set_zero(correction, due);
    const Scalars before = true_rr();
    system_.recompute_residual(due);
    const RhsMask gapped = due & above(true_rr(), kResidualGap * recursive_rr_);
    for_each_rhs(due, [&](int rhs) { note_update(rhs, gapped[rhs], true_rr()[rhs] < before[rhs] / 2); });

    retire_finished(due);
    system_.precondition(due & active_ & above(kPreconditionerReduction * system_.preconditioned_rr, system_.rr));
    retire_finished(due);

    const RhsMask going = due & active_;
    axpby(r, 1 / norms_, system_.r, 0, going);
    for_each_rhs(going, [&](int rhs) { begin_cycle(rhs); });
    return gapped;
  }

 private:
  struct State {
    /// Since the last update.
    double peak_rr = 0;
    int updated_at = 0;
    double lowest_true_rr = HUGE_VAL;
    double futile_updates = 0;
    int gaps = 0, misses = 0;
  };

  [[nodiscard]] Scalars true_rr() const { return system_.rr / norms_ / norms_; }

  /// After a miss it aims lower.
  [[nodiscard]] bool seems_done(int rhs) const {
    return recursive_rr_[rhs] <= std::ldexp(goals_[rhs], -states_[rhs].misses);
  }

  RhsMask judge(const Scalars& rr) override {
    recursive_rr_ = rr;
    RhsMask due = active_ & budget_.spent();
    for_each_rhs(active_ & ~due, [&](int rhs) {
      states_[rhs].peak_rr = std::max(states_[rhs].peak_rr, rr[rhs]);
      due[rhs] = seems_done(rhs) || rr[rhs] < reduction_between_updates(rhs) * states_[rhs].peak_rr;
    });
    return due;
  }

  [[nodiscard]] double reduction_between_updates(int rhs) const {
    if (stage_.restart_reduction) return *stage_.restart_reduction;
    if (stage_.is_exact && system_.preconditioner == nullptr) return 0;
    const bool is_slow = budget_.iterations[rhs] - states_[rhs].updated_at >= kSlowIterations;
    return is_slow ? kSlowUpdateReduction : kUpdateReduction;
  }

  void begin_cycle(int rhs) {
    states_[rhs].peak_rr = true_rr()[rhs];
    states_[rhs].updated_at = budget_.iterations[rhs];
    restart_history(rhs, states_[rhs].peak_rr);
  }

  void note_update(int rhs, bool has_gap, bool has_gained) {
    State& state = states_[rhs];
    // With nothing better to go on to, even slow progress is no stall.
    if (has_gap && !(has_gained && is_last_stage_)) state.gaps += stage_.is_exact ? kMaxGaps : 1;
    if (seems_done(rhs) && !has_gained) ++state.misses;
    const double lowest = std::exchange(state.lowest_true_rr, std::min(state.lowest_true_rr, true_rr()[rhs]));
    state.futile_updates = std::max(0.0, state.futile_updates + 1 - std::log10(lowest / state.lowest_true_rr));
  }

  /// Retires those of the right-hand sides that have converged, run out of iterations, or stalled.
  void retire_finished(const RhsMask& which) {
    const RhsMask unfinished = budget_.unfinished(true_rr(), goals_);
    for_each_rhs(which & active_, [&](int rhs) {
      const State& state = states_[rhs];
      active_[rhs] = unfinished[rhs] && state.gaps < kMaxGaps && state.misses < kMaxMisses &&
                     (is_last_stage_ || state.futile_updates < kMaxFutileUpdates);
    });
  }

  ExactSystem& system_;
  Scalars norms_;
  const MixedPrecision::Stage& stage_;
  bool is_last_stage_;
  std::vector<State> states_;
  Scalars recursive_rr_ = 0;
};

void run_stage(ExactSystem& system, const Scalars& goals, const MixedPrecision::Stage& stage, bool is_last,
               IterationBudget& budget) {
  system.precondition(budget.unfinished(system.rr, goals));
  const RhsMask active = budget.unfinished(system.rr, goals);
  if (active.none()) return;
  const std::unique_ptr<KrylovSolver> solver = stage.make_solver();
  Normalised r(system.r, system.rr, solver->domain().precision, active);
  Field correction = Field::zero_sum_of(r.field);
  ReliableUpdates updates(system, goals, r, stage, is_last, budget);
  // If it fails, the correction since the last update is given up.
  solver->iterate(correction, r.field, updates);
}

}  // namespace

Field MixedPrecision::solve(Field& r, const Scalars& goals, IterationBudget& budget) const {
  ExactSystem system{*a_, preconditioner_.get(), r};
  system.require_finite();
  const int last = static_cast<int>(stages_.size()) - 1;
  for (int stage = 0; stage <= last; ++stage) {
    const RhsMask here =
        rhs_where(r.rhs_count(), [&](int rhs) { return std::min(budget.stalled_stages[rhs], last) == stage; });
    run_stage(system, where(here, goals, HUGE_VAL), stages_[stage], stage == last, budget);
    if (stage == last) break;
    budget.clear_failures();
    for_each_rhs(here & budget.unfinished(system.rr, goals), [&](int rhs) { budget.stalled_stages[rhs] = stage + 1; });
  }
  return std::move(system.x);
}

}  // namespace quarry

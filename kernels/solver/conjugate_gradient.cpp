#include "kernels/solver/conjugate_gradient.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "kernels/solver/cg_progress.h"

namespace quarry {
namespace {

// Falls and drifts are ratios of squared residuals.
/// The fall from its peak at which the residual is computed afresh.
constexpr double kReliableFall = 1e-2;
/// Where a solve is slow, updates cost little beside it, and earlier ones disturb it less.
constexpr double kSlowReliableFall = 0.1;
constexpr int kSlowIterations = 50;
/// The fall after which the low modes that rounding has let back in are removed again.
constexpr double kDeflationFall = 1e-6;
/// A true residual this far above the recursive one shows that the inner iteration has lost its way. Its direction is
/// then dropped, since CG never recovers from a poor one.
constexpr double kDrift = 2;
constexpr int kMostDrifts = 3;
/// Where rounding lets the largest modes back in, the residual swings widely and falls little. It shows in so many more
/// updates than powers of ten that the lowest squared residual has lost, and more precision is then faster.
constexpr int kMostFutileUpdates = 25;
/// The times that the recursive residual may meet the goal while the true one does not, which is at its floor then.
constexpr int kMostMisses = 3;
/// The condition numbers from which an operator is singular to rounding, in double and in single precision.
constexpr double kSingularInDouble = 1e22;
constexpr double kSingularInSingle = 1e12;

class ConjugateGradient {
 public:
  ConjugateGradient(const ShiftedSystem& system, NormalOperator& inner, Field& x, Effort& effort)
      : system_(system),
        inner_(inner),
        effort_(effort),
        is_exact_(&inner == &system.a),
        depth_(x.rhs_count()),
        x_(x),
        true_r_(Field::like(x)),
        r_(inner.vector(depth_)),
        p_(inner.vector(depth_)),
        gain_(inner.vector(depth_)),
        sources_(depth_),
        true_rr_(depth_) {}

  Numbers run(const Progress& progress) {
    begin();
    while (active_.any()) {
      iterate();
      progress();
    }
    return true_rr_;
  }

 private:
  struct Source {
    /// The inner vectors are the true ones times this, which keeps them in the range of single precision.
    double scale = 1;
    /// Of the inner vectors.
    double rr = 0, pp = 0, peak_rr = 0;
    double deflated_at = HUGE_VAL;
    double lowest_true_rr = HUGE_VAL;
    double futile_updates = 0;
    int drifts = 0, misses = 0;
    int updated_at = 0;
    CgProgress progress{};
  };

  template <class Function>
  Factors each(const RhsMask& which, const Function& function) const {
    Factors factors(0);
    for (int s = 0; s < depth_; ++s) factors.at[s] = which[s] ? function(s) : 0;
    return factors;
  }

  template <class Predicate>
  RhsMask among(const RhsMask& which, const Predicate& predicate) const {
    RhsMask found;
    for (int s = 0; s < depth_; ++s) found[s] = which[s] && predicate(s);
    return found;
  }

  [[nodiscard]] double shift(int s) const { return system_.shifts.at[s]; }

  [[nodiscard]] bool goes_on(int s) const {
    const Source& source = sources_[s];
    return true_rr_[s] > system_.goals[s] && !effort_.is_spent(s) && source.drifts < kMostDrifts &&
           source.misses < kMostMisses && (system_.is_last_resort || source.futile_updates < kMostFutileUpdates);
  }

  /// What was gained since the last update is given up, and the caller may go on in more precision.
  void give_up_if_hopeless(int s, double beta) {
    const CgProgress& progress = sources_[s].progress;
    const double singular = r_.precision() == Precision::float64 ? kSingularInDouble : kSingularInSingle;
    const bool has_diverged = !std::isfinite(beta) || progress.condition() > singular;
    if (!has_diverged && !progress.has_stagnated()) return;
    active_.reset(s);
    if (system_.is_last_resort) (has_diverged ? effort_.diverged : effort_.stagnated).set(s);
  }

  void find_true_residual(const RhsMask& which) {
    axpby(true_r_, 1, system_.b, 0, which);
    system_.a.start(x_, which, nullptr);
    const Numbers rr = system_.a.finish_and_measure(true_r_, {.out_scale = 1,
                                                              .x = &x_,
                                                              .x_scale = each(which, [&](int s) { return -shift(s); }),
                                                              .scale = -1,
                                                              .active = which});
    for (int s = 0; s < depth_; ++s) {
      if (!which[s]) continue;
      if (!std::isfinite(rr[s])) throw NumericalError("the residual is not finite");
      true_rr_[s] = rr[s];
    }
  }

  void deflate_where_due(const RhsMask& which) {
    if (system_.modes == nullptr) return;
    const RhsMask due =
        among(which, [&](int s) { return goes_on(s) && true_rr_[s] < kDeflationFall * sources_[s].deflated_at; });
    if (due.none()) return;
    for (int s = 0; s < depth_; ++s) {
      if (!due[s]) continue;
      add_low_solution(x_, true_r_, s, *system_.modes, shift(s));
      sources_[s].deflated_at = true_rr_[s];
    }
    find_true_residual(due);
  }

  /// Starts the inner iteration from the true residual, keeping the part of beta p that is orthogonal to it.
  void resume(const RhsMask& which, const Factors& beta, bool keeps_direction) {
    axpby(r_, each(which, [&](int s) { return sources_[s].scale; }), true_r_, 0, which);
    const Numbers rr = norm2(r_, which);
    const Numbers rp = keeps_direction ? real_dot(r_, p_, which) : Numbers(depth_);
    axpby(p_, each(which, [&](int s) { return 1 - beta.at[s] * rp[s] / rr[s]; }), r_, beta, which);
    const Numbers pp = norm2(p_, which);
    set_zero(gain_, which);
    for (int s = 0; s < depth_; ++s) {
      if (!which[s]) continue;
      sources_[s].rr = sources_[s].peak_rr = rr[s];
      sources_[s].pp = pp[s];
      sources_[s].updated_at = effort_.iterations[s];
    }
  }

  void begin() {
    find_true_residual(kAllRhs);
    deflate_where_due(kAllRhs);
    active_ = among(kAllRhs, [&](int s) { return goes_on(s); });
    for (int s = 0; s < depth_; ++s) sources_[s].scale = active_[s] ? 1 / std::sqrt(true_rr_[s]) : 1;
    resume(active_, 0, false);
  }

  void iterate() {
    const Numbers pap = inner_.start_and_measure(p_, active_);
    const Factors alpha = each(active_, [&](int s) { return sources_[s].rr / (pap[s] + shift(s) * sources_[s].pp); });
    const Numbers rr =
        inner_.finish_and_measure(r_, {.out_scale = 1,
                                       .x = &p_,
                                       .x_scale = each(active_, [&](int s) { return -alpha.at[s] * shift(s); }),
                                       .scale = each(active_, [&](int s) { return -alpha.at[s]; }),
                                       .active = active_});
    const Factors beta = each(active_, [&](int s) { return rr[s] / sources_[s].rr; });

    Numbers previous_rr(depth_);
    for (int s = 0; s < depth_; ++s) {
      if (!active_[s]) continue;
      previous_rr[s] = recursive_rr(s);
      ++effort_.iterations[s];
      Source& source = sources_[s];
      const double quotient = pap[s] / source.pp + shift(s);
      source.rr = rr[s];
      source.progress.add_iteration(quotient, recursive_rr(s));
      give_up_if_hopeless(s, beta.at[s]);
      // The new residual is orthogonal to the old direction.
      source.pp = rr[s] + beta.at[s] * beta.at[s] * source.pp;
      source.peak_rr = std::max(source.peak_rr, rr[s]);
    }
    const RhsMask due = among(active_, [&](int s) { return update_is_due(s); });
    advance(gain_, p_, r_, alpha, beta, 1, active_ & ~due);
    if (due.any()) update_reliably(due, alpha, previous_rr);
  }

  [[nodiscard]] double recursive_rr(int s) const { return sources_[s].rr / sources_[s].scale / sources_[s].scale; }

  /// After a miss it aims lower.
  [[nodiscard]] bool seems_done(int s) const {
    return recursive_rr(s) <= std::ldexp(system_.goals[s], -sources_[s].misses);
  }

  [[nodiscard]] bool update_is_due(int s) const {
    if (seems_done(s) || effort_.is_spent(s)) return true;
    if (is_exact_ && system_.modes == nullptr) return false;
    const bool is_slow = effort_.iterations[s] - sources_[s].updated_at >= kSlowIterations;
    return sources_[s].rr < (is_slow ? kSlowReliableFall : kReliableFall) * sources_[s].peak_rr;
  }

  void update_reliably(const RhsMask& due, const Factors& alpha, const Numbers& previous_rr) {
    axpby(gain_, alpha, p_, 1, due);
    axpby(x_, each(due, [&](int s) { return 1 / sources_[s].scale; }), gain_, 1, due);
    const Numbers before = true_rr_;
    find_true_residual(due);
    const RhsMask drifted = among(due, [&](int s) { return true_rr_[s] > kDrift * recursive_rr(s); });
    for (int s = 0; s < depth_; ++s) {
      if (!due[s]) continue;
      Source& source = sources_[s];
      const bool has_gained = true_rr_[s] < before[s] / 2;
      if (drifted[s] && !(has_gained && system_.is_last_resort)) source.drifts += is_exact_ ? kMostDrifts : 1;
      if (seems_done(s) && !has_gained) ++source.misses;
      const double lowest = std::exchange(source.lowest_true_rr, std::min(source.lowest_true_rr, true_rr_[s]));
      source.futile_updates = std::max(0.0, source.futile_updates + 1 - std::log10(lowest / source.lowest_true_rr));
    }
    deflate_where_due(due);
    active_ &= ~among(due, [&](int s) { return !goes_on(s); });
    const RhsMask going = due & active_;
    if (going.any()) resume(going, each(going & ~drifted, [&](int s) { return true_rr_[s] / previous_rr[s]; }), true);
  }

  const ShiftedSystem& system_;
  NormalOperator& inner_;
  Effort& effort_;
  bool is_exact_;
  int depth_;
  Field& x_;
  Field true_r_;
  /// gain_ is what x has gained since its last reliable update.
  Field r_, p_, gain_;
  std::vector<Source> sources_;
  Numbers true_rr_;
  RhsMask active_;
};

}  // namespace

Numbers conjugate_gradient(const ShiftedSystem& system, NormalOperator& inner, Field& x, Effort& effort,
                           const Progress& progress) {
  return ConjugateGradient(system, inner, x, effort).run(progress);
}

}  // namespace quarry

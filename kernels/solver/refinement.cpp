#include "kernels/solver/refinement.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace quarry {
namespace {

/// A slice is right if |r(t)| / |b| is at most this times the tolerance times |x(t)| / |x|. Its relative error is then
/// up to about twice that product, which is 1e-6 by default.
constexpr double kSliceFactor = 5e3;
/// From here on that error could be 100%, so a solve is taken to be sloppy on purpose.
constexpr double kSloppyTolerance = 1e-4;
/// A tighter tolerance would ask a slice for less than its own rounding.
constexpr double kTightestForSlices = 1e-12;
/// On a unit field a slice can vanish. Its size is then this share of its smaller neighbour's squared norm.
constexpr double kVanishingSlice = 1e-4;
/// What one round in the tail may be asked to take off a squared residual.
constexpr double kLeastReduction = 0.15;
constexpr double kMostReduction = 1e-20;
/// Rounds that do not halve the residual.
constexpr int kMostFutileRounds = 4;

double square(double x) { return x * x; }

void round_to_single(Field& field) {
  Field rounded(field.lattice().in(Precision::float32), field.sites(), field.components(), field.rhs_count());
  rounded.assign(field);
  field.assign(rounded);
}

class Refinement {
 public:
  Refinement(DiracSystem& system, const Numbers& bb, const SolverSettings& settings, Effort& effort)
      : system_(system),
        bb_(bb),
        settings_(settings),
        effort_(effort),
        depth_(static_cast<int>(bb.size())),
        sources_(depth_),
        residuals_{Numbers(depth_), Numbers(depth_)} {}

  Residuals run(EvenOdd& x, EvenOdd r) {
    RhsMask unfinished = above(bb_, 0);
    for (;; r = system_.residual(x)) {
      const Numbers rr = real_dot(r, r);
      residuals_.usual = relative_residuals(rr, bb_);
      const RhsMask missing = above(residuals_.usual, settings_.tolerance);
      goals_.assign(depth_, HUGE_VAL);
      for_each(missing, [&](int s) { aim_at_tolerance(s, rr[s]); });
      unfinished = missing | aim_at_tails(r, x, unfinished & ~missing);
      if (unfinished.none()) return residuals_;

      system_.correct(x, std::move(r), goals_, unfinished, effort_);
      if (!settings_.precision.rounds_solution) continue;
      for (Field* half : {&x.even, &x.odd}) round_to_single(*half);
    }
  }

 private:
  struct Source {
    /// The squared residual that the last round started from.
    double previous = HUGE_VAL;
    int futile_rounds = 0;
  };

  struct Tail {
    /// The least squared residual that a slice may keep.
    double least_allowed = HUGE_VAL;
    int staying_slices = 0;
    /// The largest ratio of a slice's squared residual to what it may keep.
    double excess = 0;
    int worst_slice = 0;
  };

  void for_each(const RhsMask& which, const auto& work) const {
    for (int s = 0; s < depth_; ++s) {
      if (which[s]) work(s);
    }
  }

  [[nodiscard]] bool checks_slices() const {
    return !settings_.precision.rounds_solution && settings_.tolerance < kSloppyTolerance;
  }

  /// Notes a round that starts from this squared residual, and says whether it is worth making.
  bool may_go_on(int s, double rr) {
    Source& source = sources_[s];
    if (!(rr < std::exchange(source.previous, rr) / 4)) ++source.futile_rounds;
    return source.futile_rounds < kMostFutileRounds && !effort_.is_spent(s) && !effort_.is_hopeless(s);
  }

  void aim_at_tolerance(int s, double rr) {
    // Rounding can leave the true residual just above a goal that the solver has met.
    const double margin = sources_[s].previous == HUGE_VAL ? 0.9 : 0.5;
    goals_[s] = std::max(square(margin * settings_.tolerance) * bb_[s], kDeepestReduction * rr);
    if (!may_go_on(s, rr)) {
      throw_unconverged(excess_over({.tolerance = settings_.tolerance}, residuals_.usual[s]), settings_.precision,
                        effort_, s);
    }
  }

  /// Marks the slices that stay in the residual. Those just within their limit stay too, or a later round's leavings
  /// would push them over it.
  [[nodiscard]] Tail tail_of(int s, const Numbers& rr, const Numbers& xx, int* stays) const {
    const int slices = static_cast<int>(xx.size());
    const double scale = square(kSliceFactor * std::max(settings_.tolerance, kTightestForSlices)) * bb_[s] /
                         std::accumulate(xx.begin(), xx.end(), 0.0);
    Tail tail;
    for (int t = 0; t < slices; ++t) {
      const double neighbours = std::min(xx[(t + 1) % slices], xx[(t + slices - 1) % slices]);
      const double allowed = scale * std::max({xx[t], kVanishingSlice * neighbours, kLeastNorm2});
      stays[t] = rr[t] > allowed / 4 ? 1 : 0;
      tail.least_allowed = std::min(tail.least_allowed, allowed);
      tail.staying_slices += stays[t];
      if (rr[t] / allowed <= tail.excess) continue;
      tail.excess = rr[t] / allowed;
      tail.worst_slice = t;
    }
    return tail;
  }

  /// Returns those of the sources whose tails are not right yet, and leaves in r only what is wrong with them.
  RhsMask aim_at_tails(EvenOdd& r, const EvenOdd& x, const RhsMask& which) {
    if (which.none()) return {};
    const int slices = x.even.lattice().extents()[kTime];
    std::vector<int> stays(depth_ * slices);
    std::vector<Tail> tails(depth_);
    RhsMask wrong_slices;
    if (checks_slices()) {
      const std::vector<Numbers> rr = norm2_of_slices(r, which);
      const std::vector<Numbers> xx = norm2_of_slices(x, which);
      for_each(which, [&](int s) {
        tails[s] = tail_of(s, rr[s], xx[s], &stays[s * slices]);
        wrong_slices[s] = tails[s].excess > 1;
      });
    }
    const double site_tolerance = settings_.heavy_quark_tolerance.value_or(HUGE_VAL);
    std::optional<Field> by_site;
    if (settings_.heavy_quark_tolerance) {
      const Numbers sums = norm2(by_site.emplace(site_residuals(r, x)));
      for_each(which, [&](int s) { residuals_.heavy_quark[s] = std::sqrt(sums[s] / x.even.lattice().volume()); });
    }
    const RhsMask wrong_sites = which & above(residuals_.heavy_quark, site_tolerance);
    const RhsMask wrong = wrong_slices | wrong_sites;
    if (wrong.none()) return {};

    clear_accurate_sites(r, stays, by_site ? &*by_site : nullptr, site_tolerance / 2, wrong);
    const Numbers left = real_dot(r, r);
    for_each(wrong, [&](int s) {
      // What a round leaves is spread over the slices that it works on.
      const Tail& tail = tails[s];
      double reduction = wrong_slices[s] ? tail.least_allowed * tail.staying_slices / 8 / left[s] : 1;
      if (wrong_sites[s]) reduction = std::min(reduction, square(0.1 * site_tolerance / residuals_.heavy_quark[s]));
      goals_[s] = std::clamp(reduction, kMostReduction, kLeastReduction) * left[s];
      if (may_go_on(s, left[s])) return;
      const Goal of_sites{"heavy-quark residual", "heavy_quark_tolerance", site_tolerance};
      throw_unconverged(wrong_sites[s] ? excess_over(of_sites, residuals_.heavy_quark[s]) : excess_of(tails[s]),
                        settings_.precision, effort_, s);
    });
    return wrong;
  }

  static Shortfall excess_of(const Tail& tail) {
    return {fmt::format("the residual on the time slice {} is {:.3g} times what the solution there allows",
                        tail.worst_slice, std::sqrt(tail.excess)),
            "tolerance"};
  }

  DiracSystem& system_;
  const Numbers& bb_;
  const SolverSettings& settings_;
  Effort& effort_;
  int depth_;
  std::vector<Source> sources_;
  Residuals residuals_;
  Numbers goals_;
};

}  // namespace

Residuals refine(DiracSystem& system, EvenOdd& x, EvenOdd r, const Numbers& bb, const SolverSettings& settings,
                 Effort& effort) {
  return Refinement(system, bb, settings, effort).run(x, std::move(r));
}

}  // namespace quarry

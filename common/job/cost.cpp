// A cost is in microseconds of one core for each site, for SU(3). The figures follow docs/performance.md.
#include "common/job/cost.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "common/job/facts.h"
#include "common/job/quarks.h"

namespace quarry {
namespace {

constexpr double kCoresInGpu = 600;
/// With fewer sites, launches and waits set the pace.
constexpr double kSitesThatFillGpu = 60'000;
constexpr double kSitesThatFillCore = 128;
constexpr double kSecondsToStart = 0.3;

double sites_of(const v1::Job& job) {
  double sites = 1;
  for (const int extent : extents_of(job)) sites *= extent;
  return sites;
}

class Costs {
 public:
  explicit Costs(const v1::Job& job)
      : job_(job),
        colours_(colours_of(job)),
        of_matrices_(std::pow((colours_ + 1) / 4, 3) * (colours_ > 3 ? 2 : 1)),
        side_(std::pow(sites_of(job), 0.25)) {}

  [[nodiscard]] double total() const {
    double steps = 0;
    for (const v1::Step& step : job_.step()) steps += of_step(step);
    const double measuring = static_cast<double>(total_configurations(job_)) * (steps + kTransfer);
    if (!job_.has_generate()) return measuring;
    const v1::Generate& chain = job_.generate();
    const double updates = 1.0 * chain.streams() * static_cast<double>(update_of(chain, chain.configurations() - 1));
    return measuring + updates * (uses_hmc(chain) ? of_trajectory(chain) : of_sweeps(chain));
  }

 private:
  static constexpr double kTransfer = 1;

  [[nodiscard]] double of_sweeps(const v1::Generate& chain) const {
    const double staples = (chain.c1() != 0 ? 8 : 0.8) + (chain.beta_adjoint() != 0 ? 3 : 0);
    const double draws = chain.algorithm() == v1::Generate::ALGORITHM_METROPOLIS ? 0.1 * chain.hits() : 0.4;
    const double width = chain.precision() == v1::Generate::PRECISION_SINGLE ? 0.55 : 1;
    return of_matrices_ * width * (staples + draws + chain.overrelaxation() * (staples + 0.15));
  }

  /// The mass bounds the spectrum from below, and so does a small lattice.
  [[nodiscard]] double iterations(const v1::Fermion& fermion, double mass, double tolerance) const {
    const double digits = std::log10(tolerance) / -10;
    if (fermion.action() == v1::Fermion::ACTION_WILSON) return digits * 12 * side_;
    const double of_mass = (fermion.has_ls() ? 35 : 24) / std::max(std::abs(mass), 1e-6);
    return digits * (std::min(of_mass, 9 * side_ * side_) + (fermion.has_ls() ? 20 : 10));
  }

  [[nodiscard]] double of_iteration(const v1::Fermion& fermion) const {
    const double hops = is_wilson_type(fermion) ? 0.19 * std::max(fermion.ls(), 1) : is_improved(fermion) ? 0.07 : 0.04;
    return hops * colours_ * colours_ / 9;
  }

  [[nodiscard]] double of_links(const v1::Fermion& fermion) const {
    return of_matrices_ * (fermion.action() == v1::Fermion::ACTION_HISQ ? 12 : is_improved(fermion) ? 6 : 0.5);
  }

  [[nodiscard]] double of_solves(const v1::Fermion& fermion, double mass, double tolerance, double vectors) const {
    return of_links(fermion) + vectors * iterations(fermion, mass, tolerance) * of_iteration(fermion);
  }

  [[nodiscard]] double of_invert(const v1::Invert& step) const {
    const v1::Fermion& fermion = step.fermion();
    const std::vector<double> masses = masses_of(step);
    const double vectors =
        colours_ * (is_wilson_type(fermion) ? 4 : 1) * static_cast<double>(positions_of(step.source()).size());
    if (!is_wilson_type(fermion)) {
      const double shifts = 1 + 0.15 * static_cast<double>(masses.size() - 1);
      return of_solves(fermion, std::ranges::min(masses), step.tolerance(), vectors * shifts);
    }
    double sum = 0;
    for (const double mass : masses) sum += of_solves(fermion, mass, step.tolerance(), vectors);
    return sum;
  }

  [[nodiscard]] double of_gauge_fix(const v1::GaugeFix& step) const {
    const double digits = std::log10(step.tolerance()) / -15;
    const double count = step.method() == v1::GaugeFix::METHOD_FOURIER_CG         ? 150 + 10 * side_
                         : step.method() == v1::GaugeFix::METHOD_STEEPEST_DESCENT ? 60 * side_ * side_
                                                                                  : 90 * side_;
    return of_matrices_ * step.copies() * std::max(digits, 0.0) * count * 0.75;
  }

  [[nodiscard]] double of_step(const v1::Step& step) const {
    switch (step.kind_case()) {
      case v1::Step::kWilsonLoops:
        return of_matrices_ * 0.15 * step.wilson_loops().max_r() * step.wilson_loops().max_t();
      case v1::Step::kGaugeFix:
        return of_gauge_fix(step.gauge_fix());
      case v1::Step::kSmear:
        return of_matrices_ * step.smear().steps() * (step.smear().method() == v1::Smear::METHOD_HYP ? 20 : 2.5);
      case v1::Step::kFlow:
        return of_matrices_ * (5 * *step.flow().times().rbegin() / step.flow().step() + 3 * step.flow().times_size());
      case v1::Step::kInvert:
        return of_invert(step.invert());
      case v1::Step::kCondensate: {
        const v1::Condensate& own = step.condensate();
        return of_solves(own.fermion(), own.fermion().mass(), own.tolerance(), own.sources());
      }
      case v1::Step::kFormFactors: {
        // The propagator, and a sequential one for each flavour and projector.
        const v1::FormFactors& own = step.form_factors();
        return of_solves(own.fermion(), own.fermion().mass(), own.tolerance(), 5 * 12);
      }
      case v1::Step::kEigenvalues:
        return of_solves(step.eigenvalues().fermion(), 0, 1e-10, 1 + 0.2 * step.eigenvalues().count());
      default:
        return of_matrices_ * 0.6;
    }
  }

  [[nodiscard]] double of_trajectory(const v1::Generate& chain) const {
    const v1::Hmc& hmc = chain.hmc();
    const double moves = hmc.integrator() == v1::Hmc::INTEGRATOR_LEAPFROG ? 1 : 2;
    const double forces_in_step = hmc.integrator() == v1::Hmc::INTEGRATOR_FORCE_GRADIENT ? 3 : moves;
    // Tuned steps grow as V^(1/8) for a second-order integrator.
    const double steps = hmc.steps() > 0 ? hmc.steps() : 2 * std::sqrt(side_) * hmc.length();

    // The cost of one force on each time scale, and of the solves for the action.
    std::map<int, double> levels;
    double of_actions = 0;
    const auto add = [&](int level, const v1::Fermion& fermion, double mass, double copies) {
      const bool is_rational = !is_wilson_type(fermion) || fermion.flavors() % 2 == 1;
      const double vectors = copies * (is_rational ? 2.5 : 1.5);
      levels[level] += of_solves(fermion, mass, hmc.force_tolerance(), vectors) + 4 * of_links(fermion);
      of_actions += 4 * of_solves(fermion, mass, hmc.action_tolerance(), vectors);
    };
    for (const v1::Fermion& fermion : chain.fermion()) {
      const double copies = 1.0 * pseudofermions_of(fermion) / (1 + fermion.hasenbusch_size());
      add(fermion.level(), fermion, fermion.mass(), copies);
      for (int i = 0; i < fermion.hasenbusch_size(); ++i) {
        add(i + 1 < fermion.hasenbusch_size() ? fermion.level() : fermion.heavy_level(), fermion, fermion.hasenbusch(i),
            copies);
      }
    }
    if (chain.has_dsdr()) {
      v1::Fermion wilson;
      wilson.set_action(v1::Fermion::ACTION_WILSON);
      add(chain.dsdr().level(), wilson, 0, 10);
    }

    double cost = of_actions;
    double inner_steps = steps;
    for (const auto& [level, of_force] : levels) {
      cost += inner_steps * forces_in_step * of_force;
      inner_steps *= moves * (level == levels.rbegin()->first ? hmc.gauge_substeps() : hmc.substeps());
    }
    const double of_gauge_force = chain.has_u0() ? 10 : chain.c1() != 0 ? 4 : 1;
    return cost + inner_steps * forces_in_step * of_matrices_ * (of_gauge_force + 0.7);
  }

  const v1::Job& job_;
  double colours_;
  /// Of products of matrices, against SU(3).
  double of_matrices_;
  double side_;
};

}  // namespace

double estimated_cpu_seconds(const v1::Job& job, int cores) {
  return kSecondsToStart + 1e-6 * Costs(job).total() * (sites_of(job) / cores + kSitesThatFillCore);
}

double estimated_gpu_seconds(const v1::Job& job) {
  return kSecondsToStart + 1e-6 * Costs(job).total() * (sites_of(job) + kSitesThatFillGpu) / kCoresInGpu;
}

}  // namespace quarry

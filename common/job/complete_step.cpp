#include "common/job/complete_step.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "common/job/complete_quark_step.h"
#include "common/job/facts.h"
#include "common/job/refuse.h"
#include "common/job/rules.h"

namespace quarry {
namespace {

using Extents = std::array<int, 4>;

constexpr double kLeastSingleTolerance = 1e-11;
constexpr int kMostFlowTimes = 10'000;
constexpr double kMostFlowSteps = 1e7;
/// In steps. Well above the rounding of time / step, even for the longest flow.
constexpr double kFlowTimeSlack = 1e-7;

void complete_wilson_loops(v1::WilsonLoops& loops, const Extents& extents, const std::string& key) {
  const int space = std::min({extents[0], extents[1], extents[2]});
  const int time = extents[3];
  if (!loops.has_max_r()) loops.set_max_r(space / 2);
  if (!loops.has_max_t()) loops.set_max_t(time / 2);
  if (loops.max_r() > space) {
    refuse(subkey(key, "max_r"), "must be at most the smallest spatial extent, {}, not {}", space, loops.max_r());
  }
  if (loops.max_t() > time) {
    refuse(subkey(key, "max_t"), "must be at most the time extent, {}, not {}", time, loops.max_t());
  }
}

void complete_photon(v1::Photon& photon, const v1::Photon& given, const std::string& key) {
  if (!photon.has_file()) return;
  if (given.has_seed()) refuse(subkey(key, "seed"), "would be ignored, as there is a file; remove one of them");
  photon.clear_seed();
}

void complete_gauge_fix(v1::GaugeFix& fix, const v1::GaugeFix& given, const v1::Job& job, const std::string& key) {
  if (fix.method() == v1::GaugeFix::METHOD_OVERRELAXATION) {
    if (given.has_alpha()) refuse(subkey(key, "alpha"), "would be ignored; remove it, as overrelaxation takes omega");
    fix.clear_alpha();
  } else {
    if (given.has_omega()) {
      refuse(subkey(key, "omega"), R"(would be ignored; remove it, or set method = "overrelaxation")");
    }
    fix.clear_omega();
  }
  if (fix.precision() == v1::GaugeFix::PRECISION_SINGLE && fix.tolerance() < kLeastSingleTolerance) {
    refuse(subkey(key, "tolerance"),
           R"(must be at least {} in single precision, not {}; raise it, or set precision = "double_single")",
           kLeastSingleTolerance, fix.tolerance());
  }
  if (fix.reconstruct() == v1::GaugeFix::RECONSTRUCT_12 && group_of(job) != "SU(3)") {
    refuse(subkey(key, "reconstruct"), "12 is for SU(3), not {}; remove it", group_of(job));
  }
  if (fix.copies() == 1 && fix.seed() != v1::GaugeFix::default_instance().seed()) {
    refuse(subkey(key, "seed"), "would be ignored; remove it, or set copies above 1");
  }
}

void complete_smear(v1::Smear& smear, const v1::Smear& given, const std::string& key) {
  if (smear.method() == v1::Smear::METHOD_STOUT) {
    if (smear.alpha().empty()) return;
    refuse(subkey(key, "alpha"), R"(would be ignored; stout takes rho, so remove it, or set method = "ape" or "hyp")");
  }
  if (given.has_rho()) refuse(subkey(key, "rho"), "would be ignored; remove it, as ape and hyp take alpha");
  smear.clear_rho();

  const auto complete_alpha = [&](const char* method, std::initializer_list<double> usual) {
    if (smear.alpha().empty()) smear.mutable_alpha()->Assign(usual.begin(), usual.end());
    if (std::cmp_equal(smear.alpha_size(), usual.size())) return;
    refuse(subkey(key, "alpha"), "must be like [{}] for {}, not [{}]", fmt::join(usual, ", "), method,
           fmt::join(smear.alpha(), ", "));
  };
  if (smear.method() == v1::Smear::METHOD_APE) {
    complete_alpha("ape, with one number", {0.5});
  } else if (smear.directions() == v1::Smear::DIRECTIONS_SPATIAL) {
    complete_alpha("spatial hyp, with two levels", {0.6, 0.3});
  } else {
    complete_alpha("hyp, with three levels", {0.75, 0.6, 0.3});
  }
}

void check_flow(const v1::Flow& flow, const std::string& key) {
  const std::string at = subkey(key, "times");
  if (flow.times_size() > kMostFlowTimes) {
    refuse(at, "must have at most {} elements, not {}", kMostFlowTimes, flow.times_size());
  }
  double reached = -1;
  for (int index = 0; index < flow.times_size(); ++index) {
    const double time = flow.times(index);
    const double steps = std::round(time / flow.step());
    if (steps > kMostFlowSteps) refuse(at, "holds {}, which is more than 10^7 steps of {}", time, flow.step());
    if (std::abs(time / flow.step() - steps) > kFlowTimeSlack) {
      refuse(at, "must be multiples of the step, {}, but {} is not", flow.step(), time);
    }
    if (steps <= reached) refuse(at, "must rise, but {} follows {}", time, flow.times(index - 1));
    reached = steps;
  }
}

void check_gluon_propagator(const v1::GluonPropagator& propagator, const v1::Job& job, const std::string& key) {
  if (propagator.has_beta()) return;
  const bool is_of_chain = job.has_generate() || job.input().has_ensemble();
  refuse(subkey(key, "beta"), "is missing; it gives the coupling, which {} does not",
         is_of_chain ? "a chain with beta = 0 or an adjoint term" : "a file");
}

void complete_save(v1::Save& save, const v1::Job& job, const std::string& key) {
  const auto need = [&](bool met, const char* format, const char* what, const std::string& found) {
    if (!met) refuse(subkey(key, "format"), R"("{}" holds only {}, not {}; use "ildg" or "hdf5")", format, what, found);
  };
  const std::string& group = group_of(job);
  const bool milc = save.format() == v1::Save::FORMAT_MILC;
  if (milc) need(group == "SU(3)", "milc", "SU(3)", group);
  if (save.format() == v1::Save::FORMAT_NERSC) need(is_special(job), "nersc", "SU(N)", group);
  if (save.format() == v1::Save::FORMAT_SCIDAC) need(is_special(job), "scidac", "SU(N)", group);
  if (save.format() == v1::Save::FORMAT_OPENQCD) {
    need(group == "SU(3)", "openqcd", "SU(3)", group);
    need(!has_odd_extent(job), "openqcd", "even extents", fmt::format("[{}]", fmt::join(extents_of(job), ", ")));
  }

  const auto highest = milc ? v1::Save::PRECISION_SINGLE : v1::Save::PRECISION_DOUBLE;
  if (!save.has_precision()) save.set_precision(highest);
  if ((milc || save.format() == v1::Save::FORMAT_OPENQCD) && save.precision() != highest) {
    refuse(subkey(key, "precision"), "must be {}; remove it, or choose another format",
           milc ? R"("single" for "milc")" : R"("double" for "openqcd")");
  }
}

}  // namespace

void complete_step(v1::Step& step, const v1::Step& given, const v1::Job& job, const std::string& key) {
  switch (step.kind_case()) {
    case v1::Step::kWilsonLoops:
      return complete_wilson_loops(*step.mutable_wilson_loops(), extents_of(job), key);
    case v1::Step::kGaugeFix:
      return complete_gauge_fix(*step.mutable_gauge_fix(), given.gauge_fix(), job, key);
    case v1::Step::kInvert:
    case v1::Step::kContract:
    case v1::Step::kCondensate:
    case v1::Step::kEigenvalues:
    case v1::Step::kFormFactors:
      return complete_quark_step(step, job, key);
    case v1::Step::kPhoton:
      return complete_photon(*step.mutable_photon(), given.photon(), key);
    case v1::Step::kSmear:
      return complete_smear(*step.mutable_smear(), given.smear(), key);
    case v1::Step::kFlow:
      return check_flow(step.flow(), key);
    case v1::Step::kGluonPropagator:
      return check_gluon_propagator(step.gluon_propagator(), job, key);
    case v1::Step::kSave:
      return complete_save(*step.mutable_save(), job, key);
    case v1::Step::kPlaquette:
    case v1::Step::kRandomGauge:
    case v1::Step::KIND_NOT_SET:
      return;
  }
}

}  // namespace quarry

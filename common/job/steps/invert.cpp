// Quark propagators, and their simplest correlators.
#include <algorithm>
#include <cmath>
#include <set>

#include "common/job/fermion_keys.h"
#include "common/job/memory.h"
#include "common/job/quark_memory.h"
#include "common/job/quark_step_keys.h"
#include "common/job/quarks.h"
#include "common/job/refuse.h"
#include "common/job/rules.h"
#include "common/job/step_definition.h"

namespace quarry {
namespace {

constexpr int kMostMasses = 100;
constexpr int kMostPositions = 1000;
constexpr int kLeastDefaultSmearingSteps = 10;

void check_masses(const v1::Invert& invert, const StepInJob& where) {
  const v1::Fermion& fermion = invert.fermion();
  if (invert.masses().empty()) {
    require_mass(fermion, where);
  } else if (fermion.has_mass() && std::ranges::count(invert.masses(), fermion.mass()) == 0) {
    refuse(where.key("fermion.mass"), "would be ignored, as there are masses; remove it, or add it to them");
  }
  require_at_most(where.key("masses"), invert.masses_size(), kMostMasses);
  for (const double mass : invert.masses()) check_mass(fermion, mass, where.key("masses"));
}

void fill_positions(v1::Source& source, const StepInJob& where) {
  if (source.positions().empty()) {
    if (source.position().empty()) source.mutable_position()->Resize(4, 0);
    return check_position(source.position(), "source.position", where);
  }
  if (!source.position().empty()) {
    refuse(where.key("source.position"), "would be ignored, as there are positions; remove one of them");
  }
  require_at_most(where.key("source.positions"), source.positions_size(), kMostPositions);
  const bool is_point = source.type() == v1::Source::TYPE_POINT;
  std::set<std::vector<int>> sources;
  for (int i = 0; i < source.positions_size(); ++i) {
    const auto& position = source.positions(i).values();
    const std::string name = fmt::format("source.positions.{}", i);
    check_position(position, name, where);
    if (sources.emplace(position.begin() + (is_point ? 0 : 3), position.end()).second) continue;
    refuse(where.key(name), "gives the same source as an earlier position{}",
           is_point ? "" : ", which has the same time");
  }
}

void fill_source(v1::Source& source, const StepInJob& where) {
  // If the job left the table out, the rules have not been applied to it yet.
  apply_rules(source, where.key("source"));
  fill_positions(source, where);
  const bool noise = source.type() == v1::Source::TYPE_Z2 || source.type() == v1::Source::TYPE_GAUSSIAN;
  if (!noise && source.seed() != v1::Source::default_instance().seed()) {
    refuse(where.key("source.seed"), R"(would be ignored; remove it, or set type = "z2" or "gaussian")");
  }
}

void fill_smearing(v1::QuarkSmearing& smearing, const v1::Fermion& fermion, const std::string& key) {
  const int least =
      static_cast<int>(std::ceil((is_wilson_type(fermion) ? 3 : 0.75) * smearing.width() * smearing.width()));
  if (!smearing.has_steps()) smearing.set_steps(std::max(2 * least, kLeastDefaultSmearingSteps));
  if (smearing.steps() < least) {
    refuse(subkey(key, "steps"), "must be at least {} for this width, or the profile oscillates", least);
  }
}

std::uint64_t invert_solver_scratch(const SolverKeys& solver, const SiteBytes& bytes) {
  // A Wilson-type source is held as one colour matrix, from which each spin's right-hand sides are made.
  if (is_wilson_type(solver.fermion)) return bytes.matrix + wilson_solver_scratch(solver, 4 * bytes.colours, bytes);
  // All colours and masses of a staggered source are solved together, for as many positions as fit in a batch.
  const std::uint64_t room = solver.may_use_block_cg(bytes.extents) ? kFullBatch : bytes.batch / solver.masses.size();
  const std::uint64_t positions =
      std::clamp<std::uint64_t>(room / bytes.colours, 1, solver.right_hand_sides / bytes.colours);
  return staggered_solver_scratch(solver, positions * bytes.colours, bytes);
}

struct InvertStep final : StepDefinition {
  void fill_and_check(v1::Step& step, const v1::Step& /*given*/, const StepInJob& where) const override {
    v1::Invert& invert = *step.mutable_invert();
    fill_valence_fermion(*invert.mutable_fermion(), where);
    check_masses(invert, where);
    v1::Source& source = *invert.mutable_source();
    fill_source(source, where);
    if (source.has_smearing())
      fill_smearing(*source.mutable_smearing(), invert.fermion(), where.key("source.smearing"));
    if (invert.has_sink()) {
      fill_smearing(*invert.mutable_sink()->mutable_smearing(), invert.fermion(), where.key("sink.smearing"));
    }
    require_small_result(source.positions_size() * masses_of(invert).size(), "source.positions", where);
    fill_solver(step, where);
  }

  std::optional<SolverKeys> solver_keys(const v1::Step& step, int colours) const override {
    const v1::Invert& invert = step.invert();
    const int positions = static_cast<int>(positions_of(invert.source()).size());
    return SolverKeys(invert, masses_of(invert), positions * spins_of(invert.fermion()) * colours);
  }

  std::map<std::string, const v1::QuarkSmearing*> quark_smearings(const v1::Step& step) const override {
    std::map<std::string, const v1::QuarkSmearing*> smearings;
    if (step.invert().source().has_smearing()) smearings["source.smearing"] = &step.invert().source().smearing();
    if (step.invert().has_sink()) smearings["sink.smearing"] = &step.invert().sink().smearing();
    return smearings;
  }

  StepMemory memory(const v1::Step& step, const SiteBytes& bytes) const override {
    const v1::Invert& invert = step.invert();
    const std::uint64_t propagator = propagator_bytes(invert.fermion(), bytes);
    const std::uint64_t smearing_links = quark_smearings(step).size() * 6 * bytes.matrix;
    const std::uint64_t of_one_position = masses_of(invert).size() * propagator;
    const std::uint64_t positions = positions_of(invert.source()).size();
    // The last position's propagators take the place of the solver's scratch.
    return {
        .scratch = propagator + smearing_links + invert_solver_scratch(solver_keys(step, bytes.colours).value(), bytes),
        .propagators = positions * of_one_position,
        .propagators_beside_scratch = (positions - 1) * of_one_position};
  }

  double cost(const v1::Step& step, const CostModel& model) const override {
    const v1::Invert& invert = step.invert();
    const v1::Fermion& fermion = invert.fermion();
    const std::vector<double> masses = masses_of(invert);
    const double right_hand_sides =
        model.colours() * spins_of(fermion) * static_cast<double>(positions_of(invert.source()).size());
    if (!is_wilson_type(fermion)) {
      // Multi-shift CG solves for all masses in the iterations of the lightest.
      const double shifts = 1 + 0.15 * static_cast<double>(masses.size() - 1);
      return model.solves(fermion, std::ranges::min(masses), invert.tolerance(), right_hand_sides * shifts);
    }
    double sum = 0;
    for (const double mass : masses) sum += model.solves(fermion, mass, invert.tolerance(), right_hand_sides);
    return sum;
  }
};

}  // namespace

const StepDefinition& invert_definition() {
  static const InvertStep definition;
  return definition;
}

}  // namespace quarry

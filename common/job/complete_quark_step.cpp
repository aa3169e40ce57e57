#include "common/job/complete_quark_step.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "common/job/facts.h"
#include "common/job/fermion_keys.h"
#include "common/job/quarks.h"
#include "common/job/refuse.h"
#include "common/job/rules.h"

namespace quarry {
namespace {

constexpr int kMostMasses = 100;
constexpr int kMostPositions = 1000;
constexpr int kMostMomenta = 1000;
/// A configuration's results travel as one message, and the client holds all of a job's.
constexpr std::int64_t kMostCorrelatorValues = 100'000;
constexpr int kLeastUsualSmearingSteps = 10;

class QuarkStepCompletion {
 public:
  QuarkStepCompletion(const v1::Step& step, const v1::Job& job, std::string key)
      : job_(job), place_(find_step(job, step.name()).value()), extents_(extents_of(job)), key_(std::move(key)) {}

  void invert(v1::Invert& invert) const {
    complete_fermion(*invert.mutable_fermion());
    const v1::Fermion& fermion = invert.fermion();
    if (invert.masses().empty()) {
      require_mass(fermion);
    } else if (fermion.has_mass() && std::ranges::count(invert.masses(), fermion.mass()) == 0) {
      refuse(at("fermion.mass"), "would be ignored, as there are masses; remove it, or add it to them");
    }
    require_at_most("masses", invert.masses_size(), kMostMasses);
    for (const double mass : invert.masses()) check_mass(fermion, mass, at("masses"));
    complete_source(*invert.mutable_source());
    if (invert.source().has_smearing())
      complete_smearing(*invert.mutable_source()->mutable_smearing(), fermion, "source");
    if (invert.has_sink()) complete_smearing(*invert.mutable_sink()->mutable_smearing(), fermion, "sink");
    check_reconstruct(invert.reconstruct());
    require_small_result("source.positions", invert.source().positions_size() * masses_of(invert).size());
  }

  void condensate(v1::Condensate& condensate) const {
    complete_fermion(*condensate.mutable_fermion());
    require_mass(condensate.fermion());
    check_reconstruct(condensate.reconstruct());
  }

  void eigenvalues(v1::Eigenvalues& eigenvalues) const {
    complete_fermion(*eigenvalues.mutable_fermion());
    if (is_wilson_type(eigenvalues.fermion())) require_mass(eigenvalues.fermion());
    const std::int64_t most =
        std::int64_t{colours_of(job_)} * extents_[0] * extents_[1] * extents_[2] * extents_[3] / 16;
    if (eigenvalues.count() > most) {
      refuse(at("count"), "must be at most {} on this lattice, not {}", most, eigenvalues.count());
    }
  }

  void form_factors(v1::FormFactors& step) const {
    complete_fermion(*step.mutable_fermion());
    require_mass(step.fermion());
    check_reconstruct(step.reconstruct());
    if (colours_of(job_) != 3) refuse(at("kind"), R"("form_factors" needs SU(3), not {})", group_of(job_));
    if (!is_wilson_type(step.fermion()))
      refuse(at("fermion.action"), R"(must be "wilson", "shamir" or "mobius" for form factors)");
    if (step.position().empty()) step.mutable_position()->Resize(4, 0);
    check_position(step.position(), at("position"));
    if (2 * step.sink_time() >= extents_[3]) {
      refuse(at("sink_time"), "must be below half the time extent, {}, not {}", extents_[3] / 2, step.sink_time());
    }
    const int edge = std::min({extents_[0], extents_[1], extents_[2]}) / 2;
    if (step.max_n2() >= edge * edge) {
      refuse(at("max_n2"), "must be below {} on this lattice, not {}", edge * edge, step.max_n2());
    }
  }

  void contract(v1::Contract& contract) const {
    const std::array<int, 2> places{find_quark(contract.quarks(0)), find_quark(contract.quarks(1))};
    check_quarks_match(std::ranges::min(places), std::ranges::max(places));
    for (int i = 0; i < 2; ++i) check_chosen_mass(contract, i, job_.step(places[i]).invert());

    if (contract.channels().empty()) contract.add_channels(v1::Contract::CHANNEL_PION);
    if (std::ssize(std::set(contract.channels().begin(), contract.channels().end())) < contract.channels_size()) {
      refuse(at("channels"), "names a channel twice");
    }
    complete_momenta(contract);
    require_small_result("momenta", contract.momenta_size() * contract.channels_size());

    const v1::Invert& quark = job_.step(places[0]).invert();
    const bool with_spin = is_wilson_type(quark.fermion());
    for (const int channel : contract.channels()) {
      if (channel == v1::Contract::CHANNEL_PION || (channel >= v1::Contract::CHANNEL_SCALAR) == with_spin) continue;
      refuse(
          at("channels"), "of {} are {}", with_spin ? "quarks with spin" : "staggered quarks",
          with_spin ? "pion, scalar, and those like vector_x, axial_t and tensor_xy" : "pion, pion_05, rho and rho_0");
    }

    // A wall or noise would need a staggered channel's sign and the momentum's phase at the source too.
    if (quark.source().type() == v1::Source::TYPE_POINT) return;
    if (!with_spin && (contract.channels_size() > 1 || contract.channels(0) != v1::Contract::CHANNEL_PION)) {
      refuse(at("channels"), R"(other than "pion" need quarks from a point source)");
    }
    for (const v1::Integers& momentum : contract.momenta()) {
      if (std::ranges::count(momentum.values(), 0) == 3) continue;
      refuse(at("momenta"), "other than [0, 0, 0] need quarks from a point source");
    }
  }

 private:
  [[nodiscard]] std::string at(std::string_view part) const { return subkey(key_, part); }

  void require_at_most(std::string_view part, int count, int most) const {
    if (count > most) refuse(at(part), "must have at most {} elements, not {}", most, count);
  }

  void require_small_result(std::string_view part, std::size_t correlators) const {
    const auto values = static_cast<std::int64_t>(correlators) * extents_[3];
    if (values <= kMostCorrelatorValues) return;
    refuse(at(part), "would give {} numbers for each configuration, and the limit is {}", values,
           kMostCorrelatorValues);
  }

  void require_mass(const v1::Fermion& fermion) const {
    if (!fermion.has_mass()) refuse(at("fermion.mass"), "is missing, and has no default");
  }

  void check_reconstruct(v1::Invert::Reconstruct choice) const {
    if (colours_of(job_) == 3 || choice == v1::Invert::RECONSTRUCT_AUTO || choice == v1::Invert::RECONSTRUCT_18) return;
    refuse(at("reconstruct"), "below 18 is for SU(3), not {}; remove it", group_of(job_));
  }

  void complete_fermion(v1::Fermion& fermion) const {
    require_quark_lattice(job_, at("kind"), fmt::format("{:?} ", kind_of(job_.step(place_))->name()));
    refuse_ignored(fermion, at("fermion"), {"flavors", "hasenbusch", "level", "heavy_level"},
                   "it is for [[generate.fermion]]");
    fill_action_keys(fermion, at("fermion"));
    if (fermion.charge() != 0 && std::none_of(job_.step().begin(), job_.step().begin() + place_,
                                              [](const v1::Step& step) { return step.has_photon(); })) {
      refuse(at("fermion.charge"), R"(needs a photon field; add a step of kind "photon" before this one)");
    }
  }

  void check_position(const google::protobuf::RepeatedField<int>& position, const std::string& key) const {
    if (position.size() != 4) refuse(key, "must have 4 elements, not {}", position.size());
    if (std::ranges::equal(position, extents_, [](int x, int extent) { return x >= 0 && x < extent; })) return;
    refuse(key, "[{}] lies outside the lattice [{}]; coordinates count from 0", fmt::join(position, ", "),
           fmt::join(extents_, ", "));
  }

  void complete_positions(v1::Source& source) const {
    if (source.positions().empty()) {
      if (source.position().empty()) source.mutable_position()->Resize(4, 0);
      return check_position(source.position(), at("source.position"));
    }
    if (!source.position().empty()) {
      refuse(at("source.position"), "would be ignored, as there are positions; remove one of them");
    }
    require_at_most("source.positions", source.positions_size(), kMostPositions);
    std::set<std::vector<int>> sources;
    for (int i = 0; i < source.positions_size(); ++i) {
      const auto& position = source.positions(i).values();
      const std::string key = at(fmt::format("source.positions.{}", i));
      check_position(position, key);
      const bool is_point = source.type() == v1::Source::TYPE_POINT;
      if (sources.emplace(position.begin() + (is_point ? 0 : 3), position.end()).second) continue;
      refuse(key, "gives the same source as an earlier position{}", is_point ? "" : ", which has the same time");
    }
  }

  void complete_source(v1::Source& source) const {
    apply_rules(source, at("source"));  // It may have been absent until now.
    complete_positions(source);
    const bool noise = source.type() == v1::Source::TYPE_Z2 || source.type() == v1::Source::TYPE_GAUSSIAN;
    if (!noise && source.seed() != v1::Source::default_instance().seed()) {
      refuse(at("source.seed"), R"(would be ignored; remove it, or set type = "z2" or "gaussian")");
    }
  }

  void complete_smearing(v1::QuarkSmearing& smearing, const v1::Fermion& fermion, const std::string& end) const {
    const int least =
        static_cast<int>(std::ceil((is_wilson_type(fermion) ? 3 : 0.75) * smearing.width() * smearing.width()));
    if (!smearing.has_steps()) smearing.set_steps(std::max(2 * least, kLeastUsualSmearingSteps));
    if (smearing.steps() < least) {
      refuse(at(end + ".smearing.steps"), "must be at least {} for this width, or the profile oscillates", least);
    }
  }

  [[nodiscard]] int find_quark(const std::string& name) const {
    const std::optional<int> place = find_step(job_, name);
    if (place && *place < place_ && job_.step(*place).has_invert()) return *place;
    std::vector<std::string> names;
    for (int i = 0; i < place_; ++i) {
      if (job_.step(i).has_invert()) names.push_back(fmt::format("{:?}", job_.step(i).name()));
    }
    refuse(at("quarks"), "names {:?}, which is no earlier invert; {}{}", name,
           names.empty() ? "add one before this step" : "there are ", fmt::join(names, ", "));
  }

  void check_quarks_match(int first, int second) const {
    const v1::Invert& a = job_.step(first).invert();
    const v1::Invert& b = job_.step(second).invert();
    if (a.source().type() != b.source().type() || a.source().seed() != b.source().seed() ||
        positions_of(a.source()) != positions_of(b.source())) {
      refuse(at("quarks"), "must have the same source: its type, position and seed");
    }
    if (is_wilson_type(a.fermion()) != is_wilson_type(b.fermion()))
      refuse(at("quarks"), "must both be staggered, or neither");
    if (!std::ranges::equal(a.fermion().boundary(), b.fermion().boundary())) {
      refuse(at("quarks"), "must have the same boundary");
    }
    for (int between = first + 1; between < second; ++between) {
      if (!changes_links_of(job_.step(between), a.fermion())) continue;
      refuse(at("quarks"), "see different fields, as the step {:?} lies between them", job_.step(between).name());
    }
  }

  void check_chosen_mass(const v1::Contract& contract, int quark, const v1::Invert& invert) const {
    const std::vector<double> masses = masses_of(invert);
    if (contract.masses().empty() ? masses.size() == 1 : std::ranges::count(masses, contract.masses(quark)) > 0) return;
    refuse(at("masses"), "must choose a mass for each quark, and {:?} has [{}]", contract.quarks(quark),
           fmt::join(masses, ", "));
  }

  void complete_momenta(v1::Contract& contract) const {
    if (contract.momenta().empty()) contract.add_momenta()->mutable_values()->Resize(3, 0);
    require_at_most("momenta", contract.momenta_size(), kMostMomenta);
    for (int i = 0; i < contract.momenta_size(); ++i) {
      const auto& momentum = contract.momenta(i).values();
      const std::string key = at(fmt::format("momenta.{}", i));
      if (momentum.size() != 3) refuse(key, "must have 3 elements, not {}", momentum.size());
      for (int axis = 0; axis < 3; ++axis) {
        if (momentum[axis] > -extents_[axis] && momentum[axis] < extents_[axis]) continue;
        refuse(key, "[{}] must be smaller than the extents; its unit is 2 pi over the extent",
               fmt::join(momentum, ", "));
      }
    }
  }

  const v1::Job& job_;
  int place_;
  std::array<int, 4> extents_;
  std::string key_;
};

}  // namespace

void complete_quark_step(v1::Step& step, const v1::Job& job, const std::string& key) {
  const QuarkStepCompletion completion(step, job, key);
  if (step.has_invert()) completion.invert(*step.mutable_invert());
  if (step.has_contract()) completion.contract(*step.mutable_contract());
  if (step.has_condensate()) completion.condensate(*step.mutable_condensate());
  if (step.has_form_factors()) completion.form_factors(*step.mutable_form_factors());
  if (step.has_eigenvalues()) completion.eigenvalues(*step.mutable_eigenvalues());
}

}  // namespace quarry

#include "common/job/quarks.h"

#include <algorithm>

#include "common/job/facts.h"
#include "common/job/named_fields.h"
#include "common/job/pseudofermions.h"
#include "common/job/step_definition.h"

namespace quarry {
namespace {

bool have_same_links(const v1::Fermion& a, const v1::Fermion& b) {
  return a.action() == b.action() && a.u0() == b.u0() && a.naik_epsilon() == b.naik_epsilon() && a.csw() == b.csw() &&
         a.ls() == b.ls() && a.m5() == b.m5() && a.b() == b.b() && a.c() == b.c() && a.charge() == b.charge() &&
         std::ranges::equal(a.boundary(), b.boundary()) && twist_of(a) == twist_of(b);
}

/// Whether a step has a fermion with the same links as that of `with_fermion`, unless a step between changes them.
bool shares_links(const v1::Step& step, const v1::Step& with_fermion) {
  const v1::Fermion* fermion = fermion_of(step);
  return fermion != nullptr && have_same_links(*fermion, *fermion_of(with_fermion)) &&
         field_seen_by(step) == field_seen_by(with_fermion);
}

/// The nearest such step, going forwards for the direction 1 and backwards for -1.
std::optional<int> nearest_use_of_links(const v1::Job& job, int step, int direction) {
  if (fermion_of(job.step(step)) == nullptr) return std::nullopt;
  for (int other = step + direction; other >= 0 && other < job.step_size(); other += direction) {
    if (changes_links_of(job.step(other), job.step(step))) break;
    if (shares_links(job.step(other), job.step(step))) return other;
  }
  return std::nullopt;
}

/// The step's key of the type Fermion, or null.
const google::protobuf::FieldDescriptor* fermion_field(const v1::Step& step) {
  const auto* kind = kind_of(step);
  for (int i = 0; kind != nullptr && i < kind->message_type()->field_count(); ++i) {
    const auto* field = kind->message_type()->field(i);
    if (field->message_type() == v1::Fermion::descriptor()) return field;
  }
  return nullptr;
}

}  // namespace

const v1::Fermion* fermion_of(const v1::Step& step) {
  const auto* field = fermion_field(step);
  if (field == nullptr) return nullptr;
  const google::protobuf::Message& keys = keys_of(step);
  return static_cast<const v1::Fermion*>(&keys.GetReflection()->GetMessage(keys, field));
}

v1::Fermion* fermion_of(v1::Step& step) {
  const auto* field = fermion_field(step);
  if (field == nullptr) return nullptr;
  google::protobuf::Message& keys = mutable_keys_of(step);
  return static_cast<v1::Fermion*>(keys.GetReflection()->MutableMessage(&keys, field));
}

bool is_improved(const v1::Fermion& fermion) {
  return fermion.action() == v1::Fermion::ACTION_ASQTAD || fermion.action() == v1::Fermion::ACTION_HISQ;
}

bool is_wilson_type(const v1::Fermion& fermion) {
  return fermion.action() != v1::Fermion::ACTION_STAGGERED && !is_improved(fermion);
}

int spins_of(const v1::Fermion& fermion) { return is_wilson_type(fermion) ? 4 : 1; }

std::array<double, 4> twist_of(const v1::Fermion& fermion) {
  std::array<double, 4> twist{};
  std::copy_n(fermion.twist().begin(), std::min(fermion.twist_size(), 4), twist.begin());
  return twist;
}

bool is_twisted(const v1::Fermion& fermion) { return twist_of(fermion) != std::array<double, 4>{}; }

bool needs_rhmc(const v1::Fermion& fermion) { return !is_wilson_type(fermion) || fermion.flavors() % 2 == 1; }

int pseudofermions_per_factor(const v1::Fermion& fermion) {
  return pseudofermions_per_factor(is_wilson_type(fermion), fermion.flavors());
}

int pseudofermions_of(const v1::Fermion& fermion) {
  return pseudofermions_per_factor(fermion) * (fermion.hasenbusch_size() + 1);
}

v1::Fermion without_tuning_keys(v1::Fermion fermion) {
  fermion.clear_hasenbusch();
  fermion.clear_level();
  fermion.clear_heavy_level();
  fermion.clear_solver();
  fermion.clear_multigrid();
  return fermion;
}

v1::Fermion dsdr_as_fermion() {
  v1::Fermion fermion;
  fermion.set_action(v1::Fermion::ACTION_WILSON);
  fermion.set_flavors(2);
  fermion.set_solver(v1::Invert::SOLVER_CG);
  return fermion;
}

std::vector<double> masses_of(const v1::Invert& invert) {
  if (invert.masses().empty()) return {invert.fermion().mass()};
  return {invert.masses().begin(), invert.masses().end()};
}

std::vector<std::array<int, 4>> positions_of(const v1::Source& source) {
  std::vector<std::array<int, 4>> positions;
  const auto add = [&](const auto& x) { positions.push_back({x.at(0), x.at(1), x.at(2), x.at(3)}); };
  for (const v1::Integers& position : source.positions()) add(position.values());
  if (positions.empty()) add(source.position());
  return positions;
}

bool changes_links_of(const v1::Step& step, const v1::Step& with_fermion) {
  return writes_field(step, field_seen_by(with_fermion)) ||
         (definition_of(step).sets_photon_field() && fermion_of(with_fermion)->charge() != 0);
}

std::optional<int> next_use_of_links(const v1::Job& job, int step) { return nearest_use_of_links(job, step, 1); }

std::optional<int> previous_use_of_links(const v1::Job& job, int step) { return nearest_use_of_links(job, step, -1); }

std::optional<int> last_use_of_propagators(const v1::Job& job, int step) {
  for (int later = job.step_size() - 1; later > step; --later) {
    const v1::Step& reader = job.step(later);
    if (std::ranges::count(definition_of(reader).propagators_read(reader), job.step(step).name()) > 0) return later;
  }
  return std::nullopt;
}

std::optional<int> find_step(const v1::Job& job, const std::string& name) {
  const auto found = std::ranges::find(job.step(), name, &v1::Step::name);
  return found == job.step().end() ? std::nullopt : std::optional<int>(found - job.step().begin());
}

}  // namespace quarry

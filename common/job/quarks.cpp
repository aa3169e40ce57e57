#include "common/job/quarks.h"

#include <algorithm>

#include "common/job/facts.h"

namespace quarry {
namespace {

bool have_same_links(const v1::Fermion& a, const v1::Fermion& b) {
  return a.action() == b.action() && a.u0() == b.u0() && a.naik_epsilon() == b.naik_epsilon() && a.csw() == b.csw() &&
         a.ls() == b.ls() && a.m5() == b.m5() && a.b() == b.b() && a.c() == b.c() && a.charge() == b.charge() &&
         std::ranges::equal(a.boundary(), b.boundary());
}

}  // namespace

const v1::Fermion* fermion_of(const v1::Step& step) {
  if (step.has_invert()) return &step.invert().fermion();
  if (step.has_condensate()) return &step.condensate().fermion();
  if (step.has_form_factors()) return &step.form_factors().fermion();
  return step.has_eigenvalues() ? &step.eigenvalues().fermion() : nullptr;
}

v1::Fermion* fermion_of(v1::Step& step) {
  if (step.has_invert()) return step.mutable_invert()->mutable_fermion();
  if (step.has_condensate()) return step.mutable_condensate()->mutable_fermion();
  if (step.has_form_factors()) return step.mutable_form_factors()->mutable_fermion();
  return step.has_eigenvalues() ? step.mutable_eigenvalues()->mutable_fermion() : nullptr;
}

bool is_improved(const v1::Fermion& fermion) {
  return fermion.action() == v1::Fermion::ACTION_ASQTAD || fermion.action() == v1::Fermion::ACTION_HISQ;
}

bool is_wilson_type(const v1::Fermion& fermion) {
  return fermion.action() != v1::Fermion::ACTION_STAGGERED && !is_improved(fermion);
}

int pseudofermions_of(const v1::Fermion& fermion) {
  const int flavours_in_one = is_wilson_type(fermion) ? 2 : 4;
  return (fermion.flavors() + flavours_in_one - 1) / flavours_in_one * (fermion.hasenbusch_size() + 1);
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

bool changes_links_of(const v1::Step& step, const v1::Fermion& fermion) {
  return changes_field(step) || (step.has_photon() && fermion.charge() != 0);
}

std::optional<int> next_use_of_links(const v1::Job& job, int step) {
  const v1::Fermion* fermion = fermion_of(job.step(step));
  for (int later = step + 1; fermion != nullptr && later < job.step_size(); ++later) {
    if (changes_links_of(job.step(later), *fermion)) break;
    const v1::Fermion* other = fermion_of(job.step(later));
    if (other != nullptr && have_same_links(*fermion, *other)) return later;
  }
  return std::nullopt;
}

std::optional<int> last_use_of_propagators(const v1::Job& job, int step) {
  for (int later = job.step_size() - 1; later > step; --later) {
    if (std::ranges::count(job.step(later).contract().quarks(), job.step(step).name()) > 0) return later;
  }
  return std::nullopt;
}

std::optional<int> find_step(const v1::Job& job, const std::string& name) {
  const auto found = std::ranges::find(job.step(), name, &v1::Step::name);
  return found == job.step().end() ? std::nullopt : std::optional<int>(found - job.step().begin());
}

}  // namespace quarry

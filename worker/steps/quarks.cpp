#include "worker/steps/quarks.h"

#include "kernels/fermion/staggered.h"
#include "kernels/gauge/photon.h"
#include "proto/job/quarks.h"

namespace quarry::worker {
namespace {

Coordinate boundary_of(const v1::Fermion& fermion) {
  return {fermion.boundary(0), fermion.boundary(1), fermion.boundary(2), fermion.boundary(3)};
}

StaggeredAction action_of(const v1::Fermion& fermion) {
  switch (fermion.action()) {
    case v1::Fermion::ACTION_ASQTAD:
      return {.kind = StaggeredAction::Kind::asqtad, .boundary = boundary_of(fermion), .u0 = fermion.u0()};
    case v1::Fermion::ACTION_HISQ:
      return {.kind = StaggeredAction::Kind::hisq,
              .boundary = boundary_of(fermion),
              .naik_epsilon = fermion.naik_epsilon()};
    case v1::Fermion::ACTION_STAGGERED:
      break;
  }
  return {.boundary = boundary_of(fermion)};
}

}  // namespace

auto Quarks::with_links_seen(const GaugeField& u, const auto& work) const {
  const double charge = fermion_of(job_.step(step_))->charge();
  return charge == 0 ? work(u) : work(charged_links(u, photon_.value(), charge));
}

StaggeredOperator& Quarks::operator_on(const GaugeField& u) {
  if (!operators_.contains(step_)) {
    const StaggeredAction action = action_of(*fermion_of(job_.step(step_)));
    operators_.emplace(step_,
                       with_links_seen(u, [&](const GaugeField& links) { return staggered_hop(links, action); }));
  }
  return operators_.at(step_);
}

std::optional<QuarkSmearing> Quarks::smearing_on(const GaugeField& u) const {
  const v1::Invert& invert = job_.step(step_).invert();
  if (!invert.source().has_smearing()) return std::nullopt;
  const v1::QuarkSmearing& smearing = invert.source().smearing();
  return with_links_seen(u, [&](const GaugeField& links) {
    return QuarkSmearing(links, boundary_of(invert.fermion()), smearing.width(), smearing.steps());
  });
}

void Quarks::offer(Propagator propagator) {
  if (last_use_of_propagators(job_, step_)) propagators_[step_].push_back(std::move(propagator));
}

void Quarks::finish_step() {
  auto used = operators_.extract(step_);
  if (const auto next = next_use_of_links(job_, step_); next && used) {
    if (*next > step_ + 1) used.mapped().forget_copy();
    used.key() = *next;
    operators_.insert(std::move(used));
  }
  std::erase_if(propagators_, [&](const auto& held) { return last_use_of_propagators(job_, held.first) == step_; });
  ++step_;
}

SolverPrecision solver_precision(v1::Invert::Precision precision, v1::Invert::Reconstruct reconstruct) {
  using Invert = v1::Invert;
  static const std::map<Invert::Precision, SolverPrecision> kPrecisions{
      {Invert::PRECISION_AUTO, {}},
      {Invert::PRECISION_DOUBLE, {.storage = Storage::float64}},
      {Invert::PRECISION_DOUBLE_SINGLE, {.storage = Storage::float32}},
      {Invert::PRECISION_DOUBLE_HALF, {.storage = Storage::fixed16}},
      {Invert::PRECISION_SINGLE, {.storage = Storage::float32, .rounds_solution = true}},
      {Invert::PRECISION_HALF, {.storage = Storage::fixed16, .rounds_solution = true}}};
  static const std::map<Invert::Reconstruct, std::optional<int>> kReals{{Invert::RECONSTRUCT_AUTO, std::nullopt},
                                                                        {Invert::RECONSTRUCT_18, kWholeLink},
                                                                        {Invert::RECONSTRUCT_12, 12},
                                                                        {Invert::RECONSTRUCT_10, 10},
                                                                        {Invert::RECONSTRUCT_8, 8}};
  SolverPrecision chosen = kPrecisions.at(precision);
  chosen.reals = kReals.at(reconstruct);
  return chosen;
}

}  // namespace quarry::worker

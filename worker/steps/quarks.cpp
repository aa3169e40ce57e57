#include "worker/steps/quarks.h"

#include "kernels/fermion/staggered.h"
#include "kernels/gauge/photon.h"
#include "proto/job/quarks.h"

namespace quarry::worker {
namespace {

Coordinate boundary_of(const v1::Fermion& fermion) {
  return {fermion.boundary(0), fermion.boundary(1), fermion.boundary(2), fermion.boundary(3)};
}

QuarkOperator make_operator(const GaugeField& u, const v1::Fermion& fermion) {
  using Kind = StaggeredAction::Kind;
  const Coordinate boundary = boundary_of(fermion);
  switch (fermion.action()) {
    case v1::Fermion::ACTION_ASQTAD:
      return StaggeredOperator(staggered_hop(u, {.kind = Kind::asqtad, .boundary = boundary, .u0 = fermion.u0()}));
    case v1::Fermion::ACTION_HISQ:
      return StaggeredOperator(
          staggered_hop(u, {.kind = Kind::hisq, .boundary = boundary, .naik_epsilon = fermion.naik_epsilon()}));
    case v1::Fermion::ACTION_WILSON:
      return WilsonOperator(u, {boundary, fermion.csw()});
    case v1::Fermion::ACTION_SHAMIR:
      return WilsonOperator(u, {boundary, 0, DomainWall{fermion.ls(), fermion.m5(), 1, 0}});
    case v1::Fermion::ACTION_MOBIUS:
      return WilsonOperator(u, {boundary, 0, DomainWall{fermion.ls(), fermion.m5(), fermion.b(), fermion.c()}});
    case v1::Fermion::ACTION_STAGGERED:
      break;
  }
  return StaggeredOperator(staggered_hop(u, {.boundary = boundary}));
}

}  // namespace

auto Quarks::with_links_seen(const GaugeField& u, const auto& work) const {
  const double charge = fermion_of(job_.step(step_))->charge();
  return charge == 0 ? work(u) : work(charged_links(u, photon_.value(), charge));
}

QuarkOperator& Quarks::operator_on(const GaugeField& u) {
  if (!operators_.contains(step_)) {
    const v1::Fermion& fermion = *fermion_of(job_.step(step_));
    operators_.emplace(step_,
                       with_links_seen(u, [&](const GaugeField& links) { return make_operator(links, fermion); }));
  }
  return operators_.at(step_);
}

QuarkSmearing Quarks::smearing_on(const GaugeField& u, const v1::QuarkSmearing& smearing) const {
  const v1::Fermion& fermion = *fermion_of(job_.step(step_));
  return with_links_seen(u, [&](const GaugeField& links) {
    return QuarkSmearing(links, boundary_of(fermion), smearing.width(), smearing.steps(), has_spin(fermion) ? 1 : 2);
  });
}

void Quarks::offer(Propagator propagator) {
  if (last_use_of_propagators(job_, step_)) propagators_[step_].push_back(std::move(propagator));
}

void Quarks::finish_step() {
  auto used = operators_.extract(step_);
  if (const auto next = next_use_of_links(job_, step_); next && used) {
    if (*next > step_ + 1) std::visit([](HopForms& links) { links.forget_copy(); }, used.mapped());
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

#include "worker/steps/actions.h"

namespace quarry::worker {
namespace {

LoopWeights loop_weights_of(const v1::Generate& generate) {
  const double beta = generate.beta();
  if (generate.action() != v1::Generate::ACTION_ONE_LOOP_SYMANZIK) {
    return {beta * (1 - 8 * generate.c1()), beta * generate.c1(), 0, generate.beta_adjoint()};
  }
  LoopWeights weights =
      one_loop_symanzik(beta, generate.u0(), generate.sea() == v1::Generate::SEA_HISQ, generate.sea_flavors());
  weights.adjoint = generate.beta_adjoint();
  return weights;
}

}  // namespace

Coordinate boundary_of(const v1::Fermion& fermion) {
  return {fermion.boundary(0), fermion.boundary(1), fermion.boundary(2), fermion.boundary(3)};
}

QuarkAction action_of(const v1::Fermion& fermion) {
  using Kind = StaggeredAction::Kind;
  const Coordinate boundary = boundary_of(fermion);
  switch (fermion.action()) {
    case v1::Fermion::ACTION_ASQTAD:
      return StaggeredAction{.kind = Kind::asqtad, .boundary = boundary, .u0 = fermion.u0()};
    case v1::Fermion::ACTION_HISQ:
      return StaggeredAction{.kind = Kind::hisq, .boundary = boundary, .naik_epsilon = fermion.naik_epsilon()};
    case v1::Fermion::ACTION_WILSON:
      return WilsonAction{boundary, fermion.csw()};
    case v1::Fermion::ACTION_SHAMIR:
      return WilsonAction{boundary, 0, DomainWall{fermion.ls(), fermion.m5(), 1, 0}};
    case v1::Fermion::ACTION_MOBIUS:
      return WilsonAction{boundary, 0, DomainWall{fermion.ls(), fermion.m5(), fermion.b(), fermion.c()}};
    case v1::Fermion::ACTION_STAGGERED:
      break;
  }
  return StaggeredAction{.boundary = boundary};
}

Theory theory_of(const v1::Generate& generate) {
  Theory theory{loop_weights_of(generate)};
  for (const v1::Fermion& fermion : generate.fermion()) {
    theory.quarks.push_back({action_of(fermion),
                             fermion.mass(),
                             fermion.flavors(),
                             {fermion.hasenbusch().begin(), fermion.hasenbusch().end()},
                             fermion.level(),
                             fermion.heavy_level()});
  }
  if (const v1::Dsdr& dsdr = generate.dsdr(); generate.has_dsdr())
    theory.dsdr = {dsdr.m5(), dsdr.eps_f(), dsdr.eps_b(), dsdr.level()};
  return theory;
}

}  // namespace quarry::worker

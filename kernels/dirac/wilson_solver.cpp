#include "kernels/dirac/wilson_solver.h"

#include <algorithm>
#include <cmath>

#include "kernels/solver/bicgstab.h"

namespace quarry {

WilsonSolver::WilsonSolver(WilsonOperator& m, double mass, const SolverSettings& settings, Progress progress)
    : m_(m),
      terms_(m.terms(mass)),
      modes_(m.modes(mass)),
      settings_(settings),
      progress_(std::move(progress)),
      forms_(forms_to_try(settings.precision, fastest_wilson_form(m.exact().colours(), m.action().slices()))) {}

Field WilsonSolver::spinors(Sites parity, int sources) const {
  Field field(m_.exact().lattice(), parity, m_.action().slices() * kSpins * m_.exact().colours(), sources);
  set_zero(field, kAllRhs);
  return field;
}

/// For domain walls it is (1 - c W) times P+ eta on the first slice and P- eta on the last, with W = 4 - m5 - H / 2.
EvenOdd WilsonSolver::source_from(const Field& eta) const {
  const int depth = eta.rhs_count();
  const int half = eta.components() / 2;
  EvenOdd walls{spinors(Sites::even, depth), spinors(Sites::odd, depth)};
  for (Field* field : {&walls.even, &walls.odd}) {
    copy_components(*field, {}, eta, {}, depth, half);
    copy_components(*field, {.component = field->components() - half}, eta, {.component = half}, depth, half);
  }
  const std::optional<DomainWall>& wall = m_.action().wall;
  if (!wall || wall->c == 0) return walls;
  EvenOdd chi{Field::like(walls.even), Field::like(walls.odd)};
  for (const auto& [own, other] : kHalves) {
    wilson_dslash(m_.exact(), Dagger::no, chi.*own, walls.*other,
                  {.x = &(walls.*own), .x_scale = 1 - wall->c * (4 - wall->m5), .scale = wall->c / 2});
  }
  return chi;
}

Field WilsonSolver::chiral_parts(const EvenOdd& psi, int upper_slice, int lower_slice) const {
  const int half = 2 * m_.exact().colours();
  const int depth = psi.even.rhs_count();
  Field whole(psi.even.lattice(), Sites::all, 2 * half, depth);
  for (const Field* from : {&psi.even, &psi.odd}) {
    Field parts(from->lattice(), from->sites(), 2 * half, depth);
    copy_components(parts, {}, *from, {.component = 2 * upper_slice * half}, depth, half);
    copy_components(parts, {.component = half}, *from, {.component = (2 * lower_slice + 1) * half}, depth, half);
    copy_rhs(whole, 0, parts, 0, depth);
  }
  return whole;
}

void WilsonSolver::add_half_hop(Field& out, const Field& in) const {
  Field turned = Field::like(in);
  terms_.apply_g(Dagger::no, turned, in);
  wilson_dslash(m_.exact(), Dagger::no, out, turned, {.out_scale = 1, .scale = 0.5});
}

/// Moves what it can solve of S z = r from r to z, in rounds that the inner precision can carry.
void WilsonSolver::try_bicgstab(Field& z, Field& r, const Numbers& goals, Effort& effort) {
  const LinkForm form = forms_.front();
  const double reach = form.storage == Storage::float64   ? kDeepestReduction
                       : form.storage == Storage::float32 ? 1e-10
                                                          : 1e-6;
  const SchurNormalOperator exact(m_.exact(), terms_, 1);
  const SchurNormalOperator inner(m_.in(form), terms_, 1);
  Numbers before(r.rhs_count(), HUGE_VAL);
  for (RhsMask active = kAllRhs;;) {
    const Numbers rr = norm2(r);
    Numbers sizes(r.rhs_count());
    Numbers scales(r.rhs_count());
    Numbers falls(r.rhs_count());
    for (int s = 0; s < r.rhs_count(); ++s) {
      active[s] = active[s] && rr[s] > goals[s] && rr[s] < before[s] / 4 && !effort.is_spent(s);
      if (!active[s]) continue;
      sizes[s] = std::sqrt(before[s] = rr[s]);
      scales[s] = 1 / sizes[s];
      falls[s] = std::max(reach, goals[s] / rr[s] / 2);
    }
    active &= above(sizes, 0);
    if (active.none()) return;

    Field scaled = inner.vector(r.rhs_count());
    axpby(scaled, scales, r, 0);
    const auto schur = [&](Field& out, const Field& in, const Epilogue& epilogue) {
      inner.apply_schur(out, in, epilogue);
    };
    Field gain = Field::like(r);
    axpby(gain, sizes, bicgstab(schur, scaled, falls, active, effort, progress_), 0);
    axpby(z, 1, gain, 1, active);
    exact.apply_schur(r, gain, {.out_scale = 1, .scale = -1, .active = active});
  }
}

/// With z = A dpsi, M dpsi = r is S z_o = r_o + H G r_e / 2 and z_e = r_e + H G z_o / 2. z takes the place of r.
void WilsonSolver::improve(EvenOdd& psi, EvenOdd& residual, const Numbers& goals, const RhsMask& which,
                           Effort& effort) {
  add_half_hop(residual.odd, residual.even);
  // BiCGStab fails on domain walls, and cannot use the modes.
  std::optional<Field> z;
  if (!m_.action().wall && modes_ == nullptr)
    try_bicgstab(z.emplace(Field::zero_like(residual.odd)), residual.odd, goals, effort);

  const int slices = m_.action().slices();
  SchurNormalOperator exact(m_.exact(), terms_, slices);
  const auto inner = [&](const LinkForm& form) {
    return std::make_unique<SchurNormalOperator>(m_.in(form), terms_, slices);
  };
  Field y = Field::zero_like(residual.odd);
  iterate_through(forms_, inner, {exact, 0, residual.odd, goals, modes_}, y, effort, progress_);
  exact.apply_adjoint(residual.odd, y);
  if (z) axpby(residual.odd, 1, *z, 1);
  add_half_hop(residual.even, residual.odd);
  for (const auto& [own, other] : kHalves)
    terms_.apply_a_inverse(psi.*own, residual.*own, {.out_scale = 1, .active = which});
}

void WilsonSolver::subtract_image(EvenOdd& residual, const EvenOdd& psi) const {
  for (const auto& [own, other] : kHalves) {
    Field within = Field::like(psi.*own);
    Field beside = Field::like(psi.*other);
    terms_.apply_a(within, psi.*own);
    terms_.apply_b(beside, psi.*other);
    wilson_dslash(m_.exact(), Dagger::no, residual.*own, beside,
                  {.out_scale = 1, .x = &within, .x_scale = -1, .scale = 0.5});
  }
}

class WilsonSolver::System final : public DiracSystem {
 public:
  System(WilsonSolver& solver, const Field& eta) : solver_(solver), eta_(eta) {}

  /// The source is made anew, which saves its memory during the solve.
  [[nodiscard]] EvenOdd residual(const EvenOdd& psi) const override {
    EvenOdd r = solver_.source_from(eta_);
    solver_.subtract_image(r, psi);
    return r;
  }

  void correct(EvenOdd& psi, EvenOdd r, const Numbers& goals, const RhsMask& which, Effort& effort) override {
    solver_.improve(psi, r, goals, which, effort);
  }

 private:
  WilsonSolver& solver_;
  const Field& eta_;
};

WilsonSolution WilsonSolver::solve(const Field& eta) {
  const int depth = eta.rhs_count();
  Effort effort{std::vector<int>(depth), settings_.max_iterations};
  EvenOdd psi{spinors(Sites::even, depth), spinors(Sites::odd, depth)};
  EvenOdd chi = source_from(eta);
  const Numbers source_norms = real_dot(chi, chi);
  System system(*this, eta);
  const Residuals residuals = refine(system, psi, std::move(chi), source_norms, settings_, effort);

  const int slices = m_.action().slices();
  WilsonSolution solution{chiral_parts(psi, slices - 1, 0),
                          {},
                          effort.iterations,
                          std::ranges::max(residuals.usual),
                          std::ranges::max(residuals.heavy_quark)};
  if (m_.action().wall) solution.midpoint = chiral_parts(psi, slices / 2 - 1, slices / 2);
  return solution;
}

}  // namespace quarry

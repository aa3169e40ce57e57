// Solves M psi = chi for Wilson quarks, by BiCGStab or else CG, and for domain-wall quarks by CG.
// Collective.
#pragma once

#include "kernels/dirac/wilson_operator.h"
#include "kernels/solver/refinement.h"

namespace quarry {

struct WilsonSolution {
  /// The quark in four dimensions, on all sites: psi itself, or P- psi_0 + P+ psi_{ls-1}.
  Field quark;
  /// P- psi_{ls/2} + P+ psi_{ls/2-1}, for domain walls.
  std::optional<Field> midpoint;
  /// For each source.
  std::vector<int> iterations;
  /// The worst |chi - M psi| / |chi|.
  double residual;
  /// The worst, if it has a tolerance.
  double heavy_quark_residual;
};

class WilsonSolver {
 public:
  WilsonSolver(WilsonOperator& m, double mass, const SolverSettings& settings, Progress progress);

  [[nodiscard]] int sources_at_once() const { return settings_.vectors_at_once; }

  /// `eta` is in four dimensions, on all sites. Throws NumericalError unless every source reaches the tolerance.
  WilsonSolution solve(const Field& eta);

 private:
  class System;

  [[nodiscard]] Field spinors(Sites parity, int sources) const;
  [[nodiscard]] EvenOdd source_from(const Field& eta) const;
  [[nodiscard]] Field chiral_parts(const EvenOdd& psi, int upper_slice, int lower_slice) const;
  /// out += H G in / 2
  void add_half_hop(Field& out, const Field& in) const;
  void try_bicgstab(Field& z, Field& r, const Numbers& goals, Effort& effort);
  void improve(EvenOdd& psi, EvenOdd& residual, const Numbers& goals, const RhsMask& which, Effort& effort);
  /// residual -= M psi
  void subtract_image(EvenOdd& residual, const EvenOdd& psi) const;

  WilsonOperator& m_;
  SiteTerms terms_;
  const Modes* modes_;
  SolverSettings settings_;
  Progress progress_;
  std::vector<LinkForm> forms_;
};

}  // namespace quarry

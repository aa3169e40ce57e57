// A Wilson or domain-wall operator, with what its solves share. Collective.
#pragma once

#include "kernels/dirac/precision.h"
#include "kernels/dirac/wilson.h"
#include "kernels/solver/lanczos.h"

namespace quarry {

/// S S† on the odd sites, where S = 1 - H G H G / 4 is the Schur complement of M A^-1. The residual of S S† y = b is
/// that of S x = b for x = S† y, so CG sees the residual that decides.
class SchurNormalOperator final : public NormalOperator {
 public:
  SchurNormalOperator(const DslashLinks& links, const SiteTerms& terms, int slices)
      : links_(links), terms_(terms), components_(slices * kSpins * links.colours()) {}

  [[nodiscard]] Field vector(int sources) const override {
    return {links_.lattice(), Sites::odd, components_, sources};
  }
  void start(const Field& p, const RhsMask& active, const Sums* norms) override;
  void finish(Field& out, const Epilogue& epilogue) override;

  /// As DslashLinks::apply, with S in the place of H.
  void apply_schur(Field& out, const Field& in, const Epilogue& epilogue) const;
  /// out = S† p
  void apply_adjoint(Field& out, const Field& p, const RhsMask& active = kAllRhs, const Sums* norms = nullptr) const;

 private:
  const DslashLinks& links_;
  const SiteTerms& terms_;
  int components_;
  std::optional<Field> kept_;
};

class WilsonOperator : public HopForms {
 public:
  WilsonOperator(const GaugeField& u, const WilsonAction& action);

  [[nodiscard]] const WilsonAction& action() const { return action_; }
  /// Null without csw.
  [[nodiscard]] const Field* clover() const { return clover_ ? &*clover_ : nullptr; }
  [[nodiscard]] SiteTerms terms(double mass, double twist = 0) const {
    return {exact().colours(), action_, clover(), mass, twist};
  }

  /// Of SchurNormalOperator. They deflate the later solves at this mass.
  const Modes& find_modes(double mass, const ModeSearch& search, const Progress& progress);
  [[nodiscard]] const Modes* modes(double mass) const { return modes_ && mass == mass_of_modes_ ? &*modes_ : nullptr; }

 private:
  WilsonAction action_;
  std::optional<Field> clover_;
  std::optional<Modes> modes_;
  double mass_of_modes_ = 0;
};

}  // namespace quarry

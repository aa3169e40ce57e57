// The Dirac operators of Wilson-type fermions and their even-odd forms; wilson.h has the conventions. Collective.
#pragma once

#include "kernels/dirac/fermion.h"
#include "kernels/dirac/wilson.h"
#include "kernels/solver/even_odd.h"

namespace quarry {

/// Wilson, clover or domain-wall fermions.
class WilsonFermion final : public Fermion {
 public:
  WilsonFermion(const GaugeField& u, const WilsonAction& action);

  [[nodiscard]] const WilsonAction& action() const { return action_; }
  /// Returns the clover term, or null if the action has none.
  [[nodiscard]] const Field* clover() const { return clover_ ? &*clover_ : nullptr; }

  /// The fastest sloppy links that are safe.
  [[nodiscard]] LinkFormat fastest_format() const;

 private:
  OperatorPtr operator_of_modes(double mass) override;
  [[nodiscard]] bool modes_serve_all_masses() const override { return false; }

  WilsonAction action_;
  std::optional<Field> clover_;
};

/// The operators of a fermion at one mass. They share the inverse of the clover term.
class WilsonOperators {
 public:
  WilsonOperators(WilsonFermion& fermion, double mass, double twist = 0)
      : fermion_(&fermion), terms_(std::make_shared<SiteTerms>(fermion.action(), fermion.clover(), mass, twist)) {}

  [[nodiscard]] const SiteTerms& terms() const { return *terms_; }

  /// M = A - H B / 2 on all sites.
  [[nodiscard]] std::shared_ptr<const EvenOddOperator> dirac(const LinkFormat& format = {}) const;
  /// S = 1 - H G H G / 4 on the odd sites, with G = B A^-1. It is the Schur complement of M A^-1.
  [[nodiscard]] OperatorPtr schur(const LinkFormat& format = {}) const;
  [[nodiscard]] OperatorPtr schur_adjoint(const LinkFormat& format = {}) const;
  /// S S†
  [[nodiscard]] OperatorPtr normal(const LinkFormat& format = {}) const;

 private:
  WilsonFermion* fermion_;
  std::shared_ptr<const SiteTerms> terms_;
};

}  // namespace quarry

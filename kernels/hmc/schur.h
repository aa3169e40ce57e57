// S = 1 - H G H G / 4 at one mass, with its gradient. Collective.
#pragma once

#include "kernels/hmc/rhmc.h"
#include "kernels/hmc/wilson_monomials.h"

namespace quarry {

class Schur {
 public:
  Schur(Evaluation& on, const WilsonAction& action, const WilsonMass& mass);
  Schur(const Schur&) = delete;
  Schur& operator=(const Schur&) = delete;

  /// On the odd sites.
  [[nodiscard]] Field gaussian(const Noise& noise) const;
  [[nodiscard]] Field times(const Field& in) const;
  [[nodiscard]] Field adjoint_times(const Field& in) const;

  /// Adds the gradient of weight Re left† S right.
  void add_gradient(double weight, const Field& left, const Field& right) const;

  /// S S†
  [[nodiscard]] PositiveOperator squared();

 private:
  Evaluation& on_;
  WilsonOperator& m_;
  SiteTerms terms_;
  SchurNormalOperator exact_;
};

}  // namespace quarry

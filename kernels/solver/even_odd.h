// (2m + D) x = b for staggered quarks, solved by CG on the even sites. Collective.
#pragma once

#include "kernels/dirac/staggered_operator.h"
#include "kernels/solver/refinement.h"

namespace quarry {

class StaggeredSystem final : public DiracSystem {
 public:
  /// Each source has its own mass. The forms come from forms_to_try.
  StaggeredSystem(StaggeredOperator& d, Numbers masses, const EvenOdd& b, const std::vector<LinkForm>& forms,
                  const Progress& progress)
      : d_(d), masses_(std::move(masses)), b_(b), forms_(forms), progress_(progress) {}

  [[nodiscard]] EvenOdd residual(const EvenOdd& x) const override;
  void correct(EvenOdd& x, EvenOdd r, const Numbers& goals, const RhsMask& which, Effort& effort) override;

 private:
  /// factor (2m)^power for each source.
  [[nodiscard]] Factors twice_mass(double factor, int power = 1) const;

  StaggeredOperator& d_;
  Numbers masses_;
  const EvenOdd& b_;
  const std::vector<LinkForm>& forms_;
  const Progress& progress_;
};

}  // namespace quarry

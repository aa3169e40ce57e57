// (2m + D) x = b for staggered quarks, solved by CG on the even sites. Collective.
#pragma once

#include "kernels/solver/refinement.h"
#include "kernels/solver/staggered_operator.h"

namespace quarry {

class StaggeredSystem final : public DiracSystem {
 public:
  /// Each source has its own mass. The forms come from forms_to_try.
  StaggeredSystem(StaggeredOperator& d, Numbers masses, const EvenOdd& b, const std::vector<LinkForm>& forms,
                  const Pulse& pulse)
      : d_(d), masses_(std::move(masses)), b_(b), forms_(forms), pulse_(pulse) {}

  [[nodiscard]] EvenOdd residual(const EvenOdd& x) const override;
  void correct(EvenOdd& x, EvenOdd r, const Numbers& goals, const Active& which, Effort& effort) override;

 private:
  /// factor (2m)^power for each source.
  [[nodiscard]] Factors twice_mass(double factor, int power = 1) const;

  StaggeredOperator& d_;
  Numbers masses_;
  const EvenOdd& b_;
  const std::vector<LinkForm>& forms_;
  const Pulse& pulse_;
};

}  // namespace quarry

// What the terms of an action share on one gauge field: the last operator, and the gradient so far. Collective.
#pragma once

#include "kernels/dirac/staggered.h"
#include "kernels/dirac/staggered_operator.h"
#include "kernels/dirac/wilson_operator.h"

namespace quarry {

struct Accuracy {
  /// A force need only be near its action's, since the accept step corrects it.
  bool is_for_force;
  /// Of a solve's true relative residual.
  double tolerance;
  int max_iterations = 100000;
};

class Evaluation {
 public:
  Evaluation(const GaugeField& links, const Accuracy& wanted, Progress beat)
      : u(links), accuracy(wanted), progress(std::move(beat)), gradient_(zero_gradient(links)) {}

  /// An operator lasts until another is asked for.
  StaggeredFermion& staggered(const StaggeredAction& action);
  WilsonFermion& wilson(const WilsonAction& action);

  /// With respect to the links, the last staggered operator's own links, and the last clover term.
  LinkGradient& gradient() { return gradient_; }
  FatLinkGradient& fat_link_gradient();
  Field& clover_gradient();

  /// All of them, with respect to the links.
  LinkGradient& whole_gradient();

  const GaugeField& u;
  const Accuracy accuracy;
  const Progress progress;
  /// Of all solves so far.
  std::int64_t iterations = 0;

 private:
  void drop_operator();

  LinkGradient gradient_;
  StaggeredAction staggered_action_;
  std::optional<StaggeredFermion> staggered_;
  std::optional<FatLinkGradient> of_hop_;
  std::optional<WilsonFermion> wilson_;
  std::optional<Field> of_clover_;
};

}  // namespace quarry

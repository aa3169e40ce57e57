// H = -sum of tr P^2 + S, with dU/dtau = P U. Collective.
#pragma once

#include "kernels/hmc/theory.h"

namespace quarry {

/// An element of the algebra on every link.
class Momenta {
 public:
  /// All 0.
  explicit Momenta(const GaugeField& u);

  /// From exp(tr P^2).
  void draw(const Noise& noise);
  [[nodiscard]] double energy() const;
  /// U = exp(time P) U
  void move(GaugeField& u, double time) const;
  /// P += time dP/dtau, for the action that has this gradient at u.
  void push(LinkGradient& gradient, const GaugeField& u, double time);
  /// P += factor other
  void add(double factor, const Momenta& other);

 private:
  Group group_;
  std::vector<Field> directions_;
};

struct SolveTolerances {
  double force = 1e-7, action = 1e-10;
  int max_iterations = 100000;
};

/// Since the last heatbath.
struct MonomialReport {
  /// The root of the mean over links of -tr (dP/dtau)^2, at the first kick.
  std::optional<double> force{};
  std::int64_t iterations = 0;
};

/// S. Each call may throw a NumericalError that names the term.
class Potential {
 public:
  Potential(std::vector<NamedMonomial> terms, const SolveTolerances& tolerances, Progress progress);

  [[nodiscard]] const std::vector<NamedMonomial>& terms() const { return terms_; }
  [[nodiscard]] int levels() const { return levels_; }
  [[nodiscard]] const std::vector<MonomialReport>& reports() const { return reports_; }

  /// Each returns the actions of the terms.
  std::vector<double> heatbath(const GaugeField& u, std::uint64_t key, std::uint32_t update);
  std::vector<double> actions(const GaugeField& u);

  /// P += time dP/dtau, from the terms of one level.
  void kick(Momenta& p, const GaugeField& u, int level, double time);

 private:
  [[nodiscard]] Evaluation evaluation(const GaugeField& u, bool is_for_force) const;
  /// Counts the iterations of `work`, and refuses a result that is not finite.
  double run_term(std::size_t i, Evaluation& on, const char* part, const std::function<double(Monomial&)>& work);

  std::vector<NamedMonomial> terms_;
  SolveTolerances tolerances_;
  Progress progress_;
  int levels_ = 0;
  std::vector<MonomialReport> reports_;
};

}  // namespace quarry

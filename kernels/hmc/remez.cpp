// Remez's algorithm in Maehly's form: interpolate, and move the nodes until the error's extrema are level.
#include "kernels/hmc/remez.h"

#include <boost/multiprecision/cpp_bin_float.hpp>

#include <Eigen/LU>
#include <cmath>
#include <map>
#include <numbers>
#include <optional>

#include "kernels/field/errors.h"

namespace quarry {
namespace {

using Big = boost::multiprecision::cpp_bin_float_100;
/// The coefficients of a polynomial, with the constant term first.
using Polynomial = std::vector<Big>;

Big value_at(const Polynomial& polynomial, const Big& x) {
  Big sum = 0;
  for (auto i = std::ssize(polynomial) - 1; i >= 0; --i) sum = sum * x + polynomial[i];
  return sum;
}

Polynomial derivative_of(const Polynomial& polynomial) {
  Polynomial slope;
  for (std::size_t i = 1; i < polynomial.size(); ++i) slope.push_back(polynomial[i] * i);
  return slope;
}

/// The rational function that equals x^power at each x = exp(node), built as Thiele's continued fraction. With 2n + 1
/// nodes, its numerator and denominator have degree n.
class Interpolant {
 public:
  Interpolant(double power, const std::vector<double>& nodes) : power_(power) {
    std::vector<Big> x;
    std::vector<Big> differences;
    for (const double node : nodes) {
      x.emplace_back(std::exp(node));
      differences.push_back(wanted(x.back()));
    }
    Polynomial earlier_above{1};
    Polynomial earlier_below{0};
    above_ = {differences[0]};
    below_ = {1};
    for (std::size_t k = 1; k < x.size(); ++k) {
      for (std::size_t j = k; j < x.size(); ++j)
        differences[j] = (x[j] - x[k - 1]) / (differences[j] - differences[k - 1]);
      extend(above_, earlier_above, differences[k], x[k - 1]);
      extend(below_, earlier_below, differences[k], x[k - 1]);
    }
    above_.resize(x.size() / 2 + 1);
    below_.resize(x.size() / 2 + 1);
  }

  [[nodiscard]] double error_at(double log_x) const {
    const Big x = std::exp(log_x);
    return std::abs(static_cast<double>(value_at(above_, x) / value_at(below_, x) / wanted(x) - 1));
  }

  /// All poles are real and negative, so Newton's method reaches the nearest one from 0, which is then divided out.
  [[nodiscard]] Rational partial_fractions() const {
    Rational found{static_cast<double>(above_.back() / below_.back()), {}, {}};
    for (Polynomial rest = below_; rest.size() > 1; rest.erase(rest.begin())) {
      const Polynomial slope = derivative_of(rest);
      Big pole = 0;
      for (int i = 0; i < kMaxNewtonSteps; ++i) {
        const Big change = value_at(rest, pole) / value_at(slope, pole);
        pole -= change;
        if (abs(change) < abs(pole) * 1e-40) break;
      }
      found.shifts.push_back(static_cast<double>(-pole));
      found.residues.push_back(static_cast<double>(value_at(above_, pole) / value_at(derivative_of(below_), pole)));
      for (auto i = std::ssize(rest) - 2; i > 0; --i) rest[i] += pole * rest[i + 1];
    }
    return found;
  }

 private:
  static constexpr int kMaxNewtonSteps = 200;

  [[nodiscard]] Big wanted(const Big& x) const { return pow(x, Big(power_)); }

  /// The next convergent is term * now + (x - node) * earlier.
  static void extend(Polynomial& now, Polynomial& earlier, const Big& term, const Big& node) {
    Polynomial next(std::max(now.size(), earlier.size() + 1));
    for (std::size_t i = 0; i < now.size(); ++i) next[i] = term * now[i];
    for (std::size_t i = 0; i < earlier.size(); ++i) {
      next[i] -= node * earlier[i];
      next[i + 1] += earlier[i];
    }
    earlier = std::exchange(now, next);
  }

  double power_;
  Polynomial above_, below_;
};

// At t = log x, the error is nearly a constant times the product of tanh((t - node) / 4), and exactly so for a square
// root (Zolotarev). That model gives the positions of the extrema, and how they change when the nodes move.

double log_slope(double t, double node) { return 0.5 / std::sinh((t - node) / 2); }

std::vector<double> extrema_between(const std::vector<double>& nodes, double length) {
  std::vector<double> extrema{0};
  for (std::size_t k = 1; k < nodes.size(); ++k) {
    double t = (nodes[k - 1] + nodes[k]) / 2;
    for (int halvings = 2; halvings < 16; ++halvings) {
      double slope = 0;
      for (const double node : nodes) slope += log_slope(t, node);
      t += std::copysign(std::ldexp(nodes[k] - nodes[k - 1], -halvings), slope);
    }
    extrema.push_back(t);
  }
  extrema.push_back(length);
  return extrema;
}

/// Moves the nodes by one step of Newton's method towards equal errors. The step is shortened so that no node passes an
/// extremum.
void level_errors(std::vector<double>& nodes, const std::vector<double>& extrema, const Eigen::VectorXd& errors) {
  const auto count = std::ssize(nodes);
  Eigen::MatrixXd response = Eigen::MatrixXd::Ones(count + 1, count + 1);
  for (int k = 0; k <= count; ++k) {
    for (int j = 0; j < count; ++j) response(k, j) = log_slope(extrema[k], nodes[j]);
  }
  const Eigen::VectorXd moves = response.partialPivLu().solve(errors.array().log().matrix());
  double share = 1;
  for (int j = 0; j < count; ++j) {
    share = std::min(share, 0.8 * std::abs((extrema[moves[j] > 0 ? j + 1 : j] - nodes[j]) / moves[j]));
  }
  for (int j = 0; j < count; ++j) nodes[j] += share * moves[j];
}

/// Returns the best approximation on [1, ratio], or nothing if the degree is too low for the tolerance.
std::optional<Rational> best_of_degree(int degree, double power, double ratio, double tolerance) {
  constexpr int kMaxRounds = 100;
  const double length = std::log(ratio);
  std::vector<double> nodes(2 * degree + 1);
  for (int j = 0; j <= 2 * degree; ++j)
    nodes[j] = length * (1 - std::cos(std::numbers::pi * (j + 0.5) / (2 * degree + 1))) / 2;
  for (int round = 0; round < kMaxRounds; ++round) {
    const Interpolant interpolant(power, nodes);
    const std::vector<double> extrema = extrema_between(nodes, length);
    Eigen::VectorXd errors(extrema.size());
    for (int k = 0; k < errors.size(); ++k) errors[k] = interpolant.error_at(extrema[k]);
    // The least extremum bounds the best error from below (de la Vallee Poussin).
    if (errors.minCoeff() > tolerance / 1.1) return std::nullopt;
    if (errors.maxCoeff() < 1.05 * errors.minCoeff()) return interpolant.partial_fractions();
    level_errors(nodes, extrema, errors);
  }
  throw NumericalError("the Remez algorithm did not converge");
}

Rational best_on_unit_range(double power, double ratio, double tolerance) {
  constexpr double kPi = std::numbers::pi;
  // The error is about 4 sin(pi p) exp(-(2n + 1) pi^2 / log(16 ratio)).
  const double nodes = std::log(4 * std::abs(std::sin(kPi * power)) / tolerance) * std::log(16 * ratio) / (kPi * kPi);
  for (int degree = std::max(1, static_cast<int>(nodes / 2) - 1);; ++degree) {
    if (const auto found = best_of_degree(degree, power, ratio, tolerance)) return *found;
  }
}

}  // namespace

Rational approximate_power(double power, const Range& range, double tolerance) {
  if (power == -1) return {0, {1}, {0}};
  static std::map<std::array<double, 3>, Rational> known;
  const double ratio = std::max(range.high / range.low, 4.0);
  if (!(ratio <= kWidestRange))
    throw NumericalError("its spectrum is too wide for a rational approximation; raise the mass");
  const std::array key{power, ratio, tolerance};
  if (!known.contains(key)) known.emplace(key, best_on_unit_range(power, ratio, tolerance));

  Rational scaled = known.at(key);
  scaled.constant *= std::pow(range.low, power);
  for (double& residue : scaled.residues) residue *= std::pow(range.low, power + 1);
  for (double& shift : scaled.shifts) shift *= range.low;
  return scaled;
}

}  // namespace quarry

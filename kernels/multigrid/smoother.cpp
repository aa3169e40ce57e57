#include "kernels/multigrid/smoother.h"

#include "kernels/solver/dense.h"

namespace quarry {

Smoother::Smoother(NearestNeighbourPtr m, int degree, const Field& sample, Field* damped) : m_(std::move(m)) {
  // Each term of the polynomial is taken to carry rounding of this relative variance, which keeps them from cancelling.
  constexpr double kRounding = 1e-5;
  std::vector<Field> powers;
  powers.reserve(degree + 1);
  std::vector<const Field*> earlier;
  DenseMatrix gram(degree + 1, degree + 1);
  for (int j = 0; j <= degree; ++j) {
    Field& power = powers.emplace_back(j == 0 ? sample.copy_in(Precision::float32) : Field::like(powers.back()));
    if (j > 0) m_->apply_two_hops(power, *earlier.back(), {});
    earlier.push_back(&power);
    const std::vector<ComplexScalars> overlaps = dots(earlier, power);
    for (int i = 0; i <= j; ++i) gram(i, j) = gram(j, i) = overlaps[i].re[0];
    gram(j, j) *= 1 + kRounding;
  }
  const DenseMatrix weights = solve_positive(gram, DenseMatrix::Ones(degree + 1, 1));
  double rest = 1;
  for (int j = 0; j <= degree; ++j) {
    damping_.push_back((weights(j) / weights.sum()).real());
    if (j < degree) solving_.push_back(rest -= damping_.back());
  }
  if (damped == nullptr) return;
  std::vector<ComplexScalars> factors;
  factors.reserve(damping_.size());
  for (const double coefficient : damping_) factors.push_back({coefficient, 0});
  *damped = Field::zero_like(powers.front());
  add_multiples(*damped, factors, earlier);
}

Field Smoother::damp(const Field& x) const {
  Field out = Field::like(x);
  apply(damping_, out, 0, x, kAllRhs);
  return out;
}

void Smoother::add_solution(Field& x, const Field& b, const RhsMask& active) const { apply(solving_, x, 1, b, active); }

void Smoother::apply(const std::vector<double>& coefficients, Field& out, double out_scale, const Field& b,
                     const RhsMask& active) const {
  Field sum = Field::like(b);
  const int degree = static_cast<int>(coefficients.size()) - 1;
  for (int j = degree - 1; j >= 0; --j) {
    const bool is_first = j == degree - 1;
    m_->apply_two_hops(j == 0 ? out : sum, is_first ? b : sum,
                       {.out_scale = j == 0 ? out_scale : 0,
                        .x = &b,
                        .x_scale = coefficients[j],
                        .scale = is_first ? coefficients[degree] : 1,
                        .active = active});
  }
}

}  // namespace quarry

#include "kernels/solver/gcr.h"

#include <deque>
#include <vector>

namespace quarry {
namespace {

/// The search directions since the last restart. Only their images under A are made orthogonal. The directions stay as
/// the preconditioner gave them, and the solution takes them all in one pass.
class Directions {
 public:
  [[nodiscard]] int count() const { return static_cast<int>(z_.size()); }

  /// Adds the direction z, and takes the step along it that minimises r.
  void step(Field z, Field az, Field& r, const RhsMask& active) {
    std::vector<const Field*> others = images_;
    others.insert(others.end(), {&r, &az});
    const std::vector<ComplexScalars> overlaps = dots(others, az, active);

    const Scalars whole = overlaps.back().re;
    Scalars left = whole;
    std::vector<ComplexScalars> factors;
    for (int i = 0; i < count(); ++i) {
      left = left + (conj(factors.emplace_back(-overlaps[i] / norms_[i])) * overlaps[i]).re;
    }
    // Below this, what is left of the image is rounding.
    left = where(above(left, 1e-6 * whole), left, 1e-6 * whole);
    add_multiples(az, factors, images_, active);

    const ComplexScalars alpha = conj(overlaps[count()]) / left;
    caxpy(r, -alpha, az, active);
    std::vector<ComplexScalars> expansion = expansion_of(factors);
    expansion.push_back({1, 0});
    steps_.push_back({0, 0});
    for (int k = 0; k <= count(); ++k) steps_[k] = where(active, steps_[k] + alpha * expansion[k], steps_[k]);
    z_.push_back(&held_.emplace_back(std::move(z)));
    images_.push_back(&held_.emplace_back(std::move(az)));
    norms_.push_back(left);
    expansions_.push_back(std::move(expansion));
  }

  /// Steps along all directions again. A residual that has been replaced is no longer orthogonal to their images.
  void step_again(Field& r, const RhsMask& which) {
    if (which.none()) return;
    std::vector<ComplexScalars> factors = dots(images_, r, which);
    for (int i = 0; i < count(); ++i) factors[i] = -factors[i] / norms_[i];
    add_multiples(r, factors, images_, which);
    const std::vector<ComplexScalars> expansion = expansion_of(factors);
    for (int k = 0; k < count(); ++k) steps_[k] = where(which, steps_[k] + -expansion[k], steps_[k]);
  }

  void add_steps_to(Field& x, const RhsMask& which) {
    add_multiples(x, steps_, z_, which);
    for (ComplexScalars& step : steps_) step = where(which, {0, 0}, step);
  }

 private:
  /// The multiples of z_ whose sum has these multiples of the images as its image.
  [[nodiscard]] std::vector<ComplexScalars> expansion_of(const std::vector<ComplexScalars>& factors) const {
    std::vector<ComplexScalars> expansion(count(), {0, 0});
    for (int i = 0; i < count(); ++i) {
      for (int k = 0; k <= i; ++k) expansion[k] = expansion[k] + factors[i] * expansions_[i][k];
    }
    return expansion;
  }

  std::deque<Field> held_;
  std::vector<const Field*> z_, images_;
  std::vector<Scalars> norms_;
  /// Image i is A times the sum over k of expansions_[i][k] z_[k].
  std::vector<std::vector<ComplexScalars>> expansions_;
  /// The multiples of z_ that the solution has not yet taken.
  std::vector<ComplexScalars> steps_;
};

}  // namespace

void Gcr::iterate(Field& x, Field& r, Convergence& convergence) const {
  while (convergence.active().any()) {
    const RhsMask started = convergence.active();
    Directions directions;
    while (convergence.active().any() && directions.count() < limits_.directions) {
      const RhsMask active = convergence.active();
      Field z = preconditioner_ ? (*preconditioner_)(r, active) : r.copy();
      Field az = (*a_)(z, active);
      directions.step(std::move(z), std::move(az), r, active);

      const RhsMask due = convergence.add_iteration(norm2(r, active), limits_.halving_iterations);
      if (due.none()) continue;
      directions.add_steps_to(x, due);
      convergence.replace_residual(x, r, due);
      if (directions.count() < limits_.directions) directions.step_again(r, due & convergence.active());
    }
    directions.add_steps_to(x, started);
  }
}

}  // namespace quarry

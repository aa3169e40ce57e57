#include "kernels/solver/lanczos.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "kernels/field/basis.h"
#include "kernels/field/noise.h"
#include "kernels/solver/chebyshev.h"
#include "kernels/solver/dense_eigen.h"

namespace quarry {
namespace {

constexpr int kLeastSpareVectors = 24;

class Lanczos {
 public:
  Lanczos(const Operator& a, const ModeSearch& search, const Progress& progress)
      : a_(a), search_(search), progress_(progress) {}

  /// One Krylov space holds one vector of each degenerate level, and SU(2) or a smooth field has such levels. So
  /// the search starts again outside the modes that it has, until it finds none below the last of them.
  Modes run() {
    bound_spectrum();
    find(search_.count, HUGE_VAL);
    while (find(1 + search_.count / 4, found_.values.back() - search_.tolerance) > 0) {
    }
    return std::move(found_);
  }

 private:
  struct Ritz {
    double value, residual;
  };

  /// The first vector that has not converged, at its last gain.
  struct Laggard {
    std::size_t place = 0;
    double residual = HUGE_VAL;
    int restarts = 0;
  };

  void count_application() {
    if (++found_.applications > search_.most_applications) {
      throw NumericalError(
          fmt::format("the eigenvalues did not converge in {} iterations; raise max_iterations or the "
                      "tolerance",
                      search_.most_applications));
    }
    progress_();
  }

  /// Makes w a unit vector orthogonal to the modes and the basis, and returns its overlaps with the basis. If nothing
  /// is left of it, the space is invariant, and noise takes its place.
  std::vector<double> orthonormalise(Field& w) {
    std::vector<double> overlaps(basis_.size());
    const auto remove = [&](const std::vector<Field>& vectors) {
      Coefficients parts = project(vectors, w);
      for (auto& part : parts) part = -part;
      add_combination(w, vectors, parts);
      return parts;
    };
    const double whole = norm2(w).front();
    if (!std::isfinite(whole)) throw NumericalError("a Lanczos vector is not finite");
    double left = whole;
    for (double before = HUGE_VAL; left < before / 2 && left > 1e-26 * whole;) {
      remove(found_.vectors);
      const Coefficients parts = remove(basis_);
      for (std::size_t i = 0; i < parts.size(); ++i) overlaps[i] -= parts[i].real();
      before = std::exchange(left, norm2(w).front());
    }
    if (left > 1e-26 * whole) {
      axpby(w, 1 / std::sqrt(left), w, 0);
    } else {
      orthonormalise(w = noise());
    }
    return overlaps;
  }

  Field noise() {
    Field v(a_.domain());
    fill_gaussian_noise(v, {search_.key, Purpose::lanczos, draws_++});
    return v;
  }

  void start_from(Field v) {
    basis_.clear();
    rows_.clear();
    orthonormalise(v);
    next_ = std::move(v);
  }

  /// Returns the eigenpairs of the filter within the grown basis.
  std::vector<DenseEigenpair> grow_to(int size) {
    // One dimension is left for the next vector.
    const double dimension = next_->lattice().volume() / (next_->sites() == Sites::all ? 1 : 2) * next_->components();
    const double most = std::min<double>(size, dimension - static_cast<double>(found_.vectors.size()) - 1);
    while (static_cast<double>(basis_.size()) < most) {
      basis_.push_back(std::move(*next_));
      next_ = filter_.apply(a_, basis_.back(), [&] { count_application(); });
      rows_.push_back(orthonormalise(*next_));
    }
    return dense_eigenpairs(rows_);
  }

  void restart_thick(const std::vector<DenseEigenpair>& pairs, int kept) {
    std::vector<Field> rotated;
    rows_.clear();
    for (int i = 0; i < kept; ++i) {
      add_combination(rotated.emplace_back(Field::zero_like(*next_)), basis_,
                      {pairs[i].vector.begin(), pairs[i].vector.end()});
      rows_.emplace_back(i + 1).back() = pairs[i].value;
      progress_();
    }
    basis_ = std::move(rotated);
  }

  void bound_spectrum() {
    constexpr int kSteps = 30;
    constexpr double kMargin = 1.1;
    start_from(noise());
    filter_.high = kMargin * std::max(filter_.inverse(grow_to(kSteps).back().value), 1e-3);
  }

  /// A Ritz value bounds the eigenvalue of the same rank from above, so the filter can close in on the wanted ones
  /// without passing any.
  void sharpen_filter(double last_kept_image) {
    if (!filter_.can_invert(last_kept_image)) return;
    const double low = 1.2 * std::max(filter_.inverse(last_kept_image), 1e-6 * filter_.high);
    if (low > (filter_.degree == 1 ? 0.9 * filter_.high : filter_.low / 2)) return;
    filter_ = Chebyshev::below(low, filter_.high);
    Field sum = Field::zero_like(*next_);
    add_combination(sum, basis_, Coefficients(basis_.size(), 1));
    start_from(std::move(sum));
  }

  Ritz examine(const Field& v) {
    const PartialProduct av = a_.begin_apply(v, 1, kAllRhs);
    const double value = av.expectation[0];
    Field miss = Field::like(v);
    const double residual = std::sqrt(a_.finish_and_norm2(miss, av, {.x = &v, .x_scale = -value}).front());
    count_application();
    return {value, residual};
  }

  /// The vector at this place has not converged. Far above rounding it may still be passed by lower ones, so only a
  /// residual near rounding that no restart lowers is a stall.
  void require_progress(std::size_t place, double residual) {
    constexpr int kMostFutileRestarts = 10;
    constexpr double kRounding = 1e-12;
    if (place > laggard_.place || residual < laggard_.residual / 2) laggard_ = {place, residual, 0};
    if (residual > kRounding * filter_.high || ++laggard_.restarts <= kMostFutileRestarts) return;
    throw NumericalError(
        fmt::format("the eigenvalues did not converge, but stalled after {} iterations: the residual is {:.3g}, above "
                    "the tolerance {:g}; rounding allows no less, so raise the tolerance",
                    found_.applications, residual, search_.tolerance));
  }

  /// The leading vectors of the basis, once `wanted` of them or all below the ceiling have converged.
  std::optional<std::vector<Ritz>> converged(int wanted, double ceiling) {
    // A vector that is this pure would have been overtaken by any mode below the ceiling.
    constexpr double kPurity = 1e-3;
    std::vector<Ritz> leading;
    while (std::ssize(leading) < wanted) {
      const Ritz ritz = examine(basis_[leading.size()]);
      if (ritz.residual > std::max(search_.tolerance, kPurity * (ritz.value - ceiling))) {
        require_progress(leading.size(), ritz.residual);
        return std::nullopt;
      }
      if (ritz.value >= ceiling) break;
      leading.push_back(ritz);
    }
    return leading;
  }

  /// Adds up to `wanted` modes below the ceiling, and returns how many.
  std::size_t find(int wanted, double ceiling) {
    const int spare = std::max(wanted / 2, kLeastSpareVectors);
    start_from(noise());
    laggard_ = {};
    for (;;) {
      const std::vector<DenseEigenpair> pairs = grow_to(wanted + spare);
      const int kept = wanted + (static_cast<int>(pairs.size()) - wanted) / 3;
      restart_thick(pairs, kept);
      if (const auto leading = converged(wanted, ceiling)) {
        for (std::size_t i = 0; i < leading->size(); ++i) keep((*leading)[i], std::move(basis_[i]));
        return leading->size();
      }
      if (found_.values.empty()) sharpen_filter(pairs[kept - 1].value);
    }
  }

  void keep(const Ritz& ritz, Field vector) {
    const auto place = std::ranges::upper_bound(found_.values, ritz.value) - found_.values.begin();
    found_.values.insert(found_.values.begin() + place, ritz.value);
    found_.vectors.insert(found_.vectors.begin() + place, std::move(vector));
    found_.residual = std::max(found_.residual, ritz.residual);
    if (std::ssize(found_.values) <= search_.count) return;
    found_.values.pop_back();
    found_.vectors.pop_back();
  }

  const Operator& a_;
  const ModeSearch& search_;
  const Progress& progress_;
  Chebyshev filter_{0, 1};
  Modes found_;
  std::vector<Field> basis_;
  /// The filter between the vectors of the basis, up to the diagonal.
  std::vector<std::vector<double>> rows_;
  std::optional<Field> next_;
  Laggard laggard_;
  std::uint32_t draws_ = 0;
};

}  // namespace

Modes lowest_modes(const Operator& a, const ModeSearch& search, const Progress& progress) {
  return Lanczos(a, search, progress).run();
}

}  // namespace quarry

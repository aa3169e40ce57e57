// Each round applies a Chebyshev polynomial, which suppresses the spectrum above the subspace, to all vectors that have
// not converged. It then diagonalises the operator within the subspace (Rayleigh-Ritz). The subspace has spare vectors,
// because the rate is set by the gap between the last wanted mode and the first one outside it.
#include "kernels/solver/eigensolver.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "common/job/subspace.h"
#include "kernels/field/noise.h"
#include "kernels/solver/block_algebra.h"
#include "kernels/solver/chebyshev.h"

namespace quarry {
namespace {

/// Residuals over the greatest eigenvalue: one that is far above the rounding of single precision, and one that is near
/// that of double precision.
constexpr double kRoughResidual = 3e-5;
constexpr double kRoundingInDouble = 1e-12;
/// How much more a round may amplify the lowest mode than the highest, while the vectors are far from modes. With more,
/// they would all turn into the lowest few.
constexpr double kMostAmplification = 1e3;
/// A vector must lie this far, in its square norm, outside the span of the others.
constexpr double kLeastNewShare = 1e-10;
constexpr int kMostFutileRounds = 3;

class SubspaceIteration {
 public:
  SubspaceIteration(const Operator& a, const Operator& sloppy, const ModeSearch& search, const Progress& progress)
      : a_(a), sloppy_(sloppy), search_(search), progress_(progress), high_(bound_of_spectrum()) {
    grow_to(subspace_size(search.count, width()));
  }

  Modes run() {
    for (double worst = HUGE_VAL; worst > search_.tolerance;) {
      filter();
      diagonalise();
      const double before = std::exchange(worst, worst_residual(0, search_.count));
      if (worst > before / 2) note_futile_round(worst);
      const bool was_slow = std::exchange(is_slow_, worst > std::max(before / 10, search_.tolerance));
      if (was_slow && is_slow_ && ends_within_cluster()) grow_to(columns_of(basis_) * 3 / 2);
    }
    return {{values_.begin(), values_.begin() + search_.count},
            wanted_vectors(),
            worst_residual(0, search_.count),
            applications_};
  }

 private:
  [[nodiscard]] int width() const {
    const SiteType type = a_.domain().type;
    return subspace_block(type.kind() == SiteType::Kind::spinor && type.slices() > 1);
  }

  /// Adds blocks of noise, as far as the operator's dimension allows.
  void grow_to(int size) {
    const FieldShape shape = a_.domain();
    const double dimension = shape.lattice->volume() / (shape.sites == Sites::all ? 1 : 2) * shape.type.components();
    for (int first = columns_of(basis_); first < std::min<double>(size, dimension); first += width()) {
      basis_.push_back(noise(static_cast<int>(std::min<double>(width(), dimension - first))));
    }
    // These guesses only set the next filter.
    values_.resize(columns_of(basis_), values_.empty() ? high_ / 3 : 1.2 * values_.back());
    residuals_.resize(values_.size(), high_);
  }

  /// Whether the spare vectors give almost no gap, as on a nearly free field, although the lowest mode has settled.
  [[nodiscard]] bool ends_within_cluster() const {
    const double last = values_[search_.count - 1];
    const double negligible = 0.02 * (last - values_.front());
    return values_.back() - last < negligible && residuals_.front() < negligible &&
           worst_residual(0, search_.count) > kRoundingInDouble * high_;
  }

  [[nodiscard]] Field noise(int count) {
    Field block(a_.domain(), count);
    fill_gaussian_noise(block, {search_.key, Purpose::eigenvectors, std::exchange(drawn_, drawn_ + count)});
    normalise(block);
    return block;
  }

  void count_applications(int count) {
    applications_ += count;
    if (++passes_ > search_.most_passes) {
      throw NumericalError(
          fmt::format("the eigenvalues did not converge in {} iterations; raise max_iterations or the tolerance",
                      search_.most_passes));
    }
    progress_();
  }

  /// A few steps of Lanczos find the greatest eigenvalue to a percent.
  double bound_of_spectrum() {
    constexpr int kSteps = 30;
    constexpr double kMargin = 1.1;
    DenseMatrix tridiagonal = DenseMatrix::Zero(kSteps + 1, kSteps + 1);
    Field v = noise(1);
    Field w = Field::zero_like(v);
    double beta = 0;
    for (int i = 0; i < kSteps; ++i) {
      axpby(w, -beta, w, 0);
      a_.apply(w, v, {.out_scale = 1});
      count_applications(1);
      const double alpha = real_dot(v, w).front();
      axpby(w, -alpha, v, 1);
      beta = std::sqrt(norm2(w).front());
      tridiagonal(i, i) = alpha;
      tridiagonal(i + 1, i) = beta;
      if (!(beta > 1e-10 * alpha)) break;
      axpby(w, 1 / beta, w, 0);
      std::swap(v, w);
    }
    return kMargin * std::max(spectrum_of(tridiagonal).values.maxCoeff(), 1e-3);
  }

  [[nodiscard]] double worst_residual(int first, int end) const {
    return *std::max_element(residuals_.begin() + first, residuals_.begin() + end);
  }

  void filter() {
    const double worst = worst_residual(0, search_.count);
    const double last = values_[search_.count - 1];
    // If one level fills all the spare vectors, the filter must still start above it. If that gains little, the level
    // is a cluster of different values, which the filter must tell apart.
    const double least_gap = is_slow_ ? std::min(0.2 * last, worst) : 0.2 * last;
    const double low = std::min(std::max({values_.back(), last + least_gap, 1e-6 * high_}), 0.9 * high_);
    Chebyshev polynomial{low, high_};
    const double purity = std::clamp((low - values_.front()) / worst, 1.0, 10 * kMostAmplification);
    const int most_degree =
        polynomial.degree_to_amplify(std::max(0.0, values_.front() - residuals_.front()), kMostAmplification * purity);
    int first = 0;
    for (Field& block : basis_) {
      // Blocks of spare vectors are treated like the last wanted one.
      if (first < search_.count) {
        const int end = std::min(first + block.rhs_count(), search_.count);
        const double excess = worst_residual(first, end) / search_.tolerance;
        polynomial.degree =
            excess <= 1 ? 0 : std::min(most_degree, polynomial.degree_to_amplify(values_[end - 1], 3 * excess));
      }
      if (polynomial.degree > 0) filter(block, first, polynomial);
      first += block.rhs_count();
    }
  }

  /// Rounding to single precision would limit a vector's residual to about 1e-7 of the greatest eigenvalue. Near that
  /// limit only its change is computed in single precision, which costs one more pass.
  void filter(Field& block, int first, const Chebyshev& polynomial) {
    const Progress progress = [&] { count_applications(block.rhs_count()); };
    const Precision precision = sloppy_.domain().precision;
    if (worst_residual(0, search_.count) > kRoughResidual * high_) {
      block.assign(polynomial.apply(sloppy_, block.copy_in(precision), progress));
    } else {
      const Scalars values = values_of(block, first);
      Field miss = Field::like(block);
      a_.apply(miss, block, {.x = &block, .x_scale = -values});
      axpby(block, 1, polynomial.change(sloppy_, miss.copy_in(precision), values, progress), polynomial.at(values));
    }
    normalise(block);
  }

  [[nodiscard]] Scalars values_of(const Field& block, int first) const {
    return Numbers(values_.begin() + first, values_.begin() + first + block.rhs_count());
  }

  /// Where few modes lie below the filter's edge, as on a free field, it turns spare vectors into copies of them. Those
  /// begin again as noise.
  DenseMatrix overlaps_without_copies() {
    for (;;) {
      DenseMatrix overlaps = overlaps_of(basis_);
      const std::vector<bool> is_copy = dependent_columns(overlaps, kLeastNewShare);
      if (std::ranges::count(is_copy, true) == 0) return overlaps;
      auto first = is_copy.begin();
      for (Field& block : basis_) {
        const Scalars replaced = Numbers(first, first + block.rhs_count());
        axpby(block, replaced, noise(block.rhs_count()), 1 - replaced);
        first += block.rhs_count();
      }
    }
  }

  void diagonalise() {
    const DenseMatrix overlaps = overlaps_without_copies();
    const DenseMatrix matrix = matrix_in(basis_, [&](const Field& block) {
      count_applications(block.rhs_count());
      return a_(block);
    });
    const DenseSpectrum spectrum = spectrum_of(matrix, overlaps);
    basis_ = rotated(basis_, spectrum.vectors);
    values_.assign(spectrum.values.begin(), spectrum.values.end());
    for (double& value : values_) value = std::max(value, 0.0);

    auto residual = residuals_.begin();
    for (auto block = basis_.begin(); residual - residuals_.begin() < search_.count; ++block) {
      Field miss = Field::like(*block);
      const Scalars own = values_of(*block, static_cast<int>(residual - residuals_.begin()));
      for (const double square : a_.apply_and_norm2(miss, *block, {.x = &*block, .x_scale = -own})) {
        if (!std::isfinite(square)) throw NumericalError("an eigenvector is not finite");
        *residual++ = std::sqrt(square);
      }
      count_applications(block->rhs_count());
    }
  }

  /// Far above rounding, a round can gain nothing because a lower mode has appeared.
  void note_futile_round(double residual) {
    if (residual > kRoundingInDouble * high_ || ++futile_rounds_ < kMostFutileRounds) return;
    throw NumericalError(
        fmt::format("the eigenvalues did not converge, but stalled after {} iterations: the residual is {:.3g}, above "
                    "the tolerance {:g}; rounding allows no less, so raise the tolerance",
                    applications_, residual, search_.tolerance));
  }

  Basis wanted_vectors() {
    while (columns_of(basis_) - basis_.back().rhs_count() >= search_.count) basis_.pop_back();
    Field last(a_.domain(), basis_.back().rhs_count() - (columns_of(basis_) - search_.count));
    copy_rhs(last, 0, basis_.back(), 0, last.rhs_count());
    basis_.back() = std::move(last);
    return std::move(basis_);
  }

  const Operator &a_, &sloppy_;
  const ModeSearch& search_;
  const Progress& progress_;
  int passes_ = 0;
  std::int64_t applications_ = 0;
  /// The vectors of noise so far.
  std::uint32_t drawn_ = 0;
  /// It lies above the whole spectrum.
  double high_;
  Basis basis_;
  std::vector<double> values_, residuals_;
  int futile_rounds_ = 0;
  /// Whether the last round gained less than a digit.
  bool is_slow_ = false;
};

}  // namespace

Modes lowest_modes(const Operator& a, const Operator& sloppy, const ModeSearch& search, const Progress& progress) {
  return SubspaceIteration(a, sloppy, search, progress).run();
}

}  // namespace quarry

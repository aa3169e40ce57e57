#include "kernels/solver/block_cg.h"

#include "kernels/solver/block_algebra.h"
#include "kernels/solver/conjugate_gradient.h"
#include "kernels/solver/polynomial_inverse.h"

namespace quarry {
namespace {

constexpr int kBlockPolynomialDegree = 11;
/// Residuals become nearly dependent as they converge. So they are held as q c, and q is made orthonormal this often.
constexpr int kIterationsPerOrthonormalisation = 4;
/// A direction with a smaller share of the squared norm is rounding, and is dropped.
constexpr double kLeastShare = 1e-12;

Scalars scalars_of(const Eigen::VectorXd& values) { return Numbers(values.begin(), values.end()); }
Eigen::VectorXd column_norms(const DenseMatrix& gram) { return gram.diagonal().real().cwiseMax(0).cwiseSqrt(); }

Eigen::VectorXd norms_from(const Numbers& squares) {
  return Eigen::Map<const Eigen::VectorXd>(squares.data(), std::ssize(squares)).cwiseSqrt();
}

/// The bounds of x† y, given the norms of their columns.
Scalars bounds_of(const Eigen::VectorXd& x_norms, const Eigen::VectorXd& y_norms) {
  return scalars_of(x_norms.maxCoeff() * y_norms);
}

/// The coefficients come from the conditions that they must meet, and not from CG's shorter formulas. Those assume an
/// orthogonality that a reliable update spoils in the directions where the residuals are nearly dependent.
class BlockIteration {
 public:
  BlockIteration(const Operator& a, const Operator& preconditioner, const Field& r)
      : a_(a), preconditioner_(preconditioner), q_(r.copy()), p_(Field::like(r)), ap_(Field::like(r)) {
    c_.setIdentity(r.rhs_count(), r.rhs_count());
    measure_residual();
  }

  void orthonormalise() {
    const DenseMatrix factor = orthonormalising_factor(qq_, kLeastShare);
    multiply(q_, q_, factor);
    c_ = factor.adjoint() * qq_ * c_;
    qq_ = factor.adjoint() * qq_ * factor;
  }

  /// Makes the next directions, conjugate to the last ones unless it restarts.
  void turn(bool restarts) {
    if (restarts) return preconditioner_.apply(p_, q_);
    Field z = Field::like(q_);
    const Eigen::VectorXd z_norms = norms_from(preconditioner_.apply_and_norm2(z, q_, {}));
    multiply(p_, p_, -solve_positive(pap_, gram(ap_, z, bounds_of(ap_norms_, z_norms))), &z);
  }

  /// Steps along the directions, and returns the squared residuals.
  Scalars step(Field& x) {
    const Eigen::VectorXd p_norms = norms_from(norm2(p_));
    ap_norms_ = norms_from(a_.apply_and_norm2(ap_, p_, {}));
    pap_ = hermitian_gram(p_, ap_, bounds_of(p_norms, ap_norms_));
    const DenseMatrix alpha = solve_positive(pap_, gram(p_, q_, bounds_of(p_norms, column_norms(qq_))));
    multiply(x, p_, alpha * c_, &x);
    multiply(q_, ap_, -alpha, &q_);
    const Eigen::VectorXd norms = column_norms(qq_) + alpha.cwiseAbs().transpose() * ap_norms_;
    qq_ = hermitian_gram(q_, q_, bounds_of(norms, norms));
    return scalars_of((c_.adjoint() * qq_ * c_).diagonal().real());
  }

  void write_residual(Field& r) const { multiply(r, q_, c_); }

  /// Moves q c to r, which it overwrites.
  void take_residual(Field& r) {
    multiply(r, q_, -c_, &r);
    const DenseMatrix factor = orthonormalising_factor(c_ * c_.adjoint(), kLeastShare);
    multiply(q_, r, c_.adjoint() * factor * factor.adjoint(), &q_);
    measure_residual();
  }

 private:
  void measure_residual() {
    const Eigen::VectorXd norms = norms_from(norm2(q_));
    qq_ = hermitian_gram(q_, q_, bounds_of(norms, norms));
  }

  const Operator &a_, &preconditioner_;
  Field q_, p_, ap_;
  /// q† q and p† A p.
  DenseMatrix qq_, pap_;
  DenseMatrix c_;
  Eigen::VectorXd ap_norms_;
};

}  // namespace

void BlockCg::iterate(Field& x, Field& r, Convergence& convergence) const {
  const std::vector<Tridiagonal> spectra = ConjugateGradient(a_).begin(x, r, convergence);
  if (convergence.active().none()) return;
  double low = HUGE_VAL;
  double high = 0;
  for_each_rhs(convergence.active(), [&](int rhs) {
    low = std::min(low, spectra[rhs].ends().first);
    high = std::max(high, spectra[rhs].ends().second);
  });
  const OperatorPtr preconditioner = polynomial_inverse(a_, kBlockPolynomialDegree, low, high);
  convergence.count_each_iteration_as(kBlockPolynomialDegree);

  BlockIteration block(*a_, *preconditioner, r);
  bool restarts = true;
  for (int iteration = 0; convergence.active().any(); ++iteration) {
    if (iteration % kIterationsPerOrthonormalisation == 0) block.orthonormalise();
    block.turn(std::exchange(restarts, false));
    const RhsMask due = convergence.add_cg_iteration(block.step(x), 1);
    // An update disturbs the whole block, so it waits until all are due.
    if (due.none() || due != convergence.active()) continue;
    block.write_residual(r);
    restarts = convergence.replace_residual(x, r, due).any();
    block.take_residual(r);
  }
  block.write_residual(r);
}

}  // namespace quarry

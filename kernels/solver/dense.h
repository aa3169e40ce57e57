// Small dense matrices on the host. Every rank computes the same bits.
#pragma once

#include <Eigen/Core>
#include <vector>

namespace quarry {

using DenseMatrix = Eigen::MatrixXcd;

struct DenseSpectrum {
  /// In rising order.
  Eigen::VectorXd values;
  DenseMatrix vectors;
};

/// These read a Hermitian matrix, and throw NumericalError if it is not finite.
DenseSpectrum spectrum_of(const DenseMatrix& hermitian);
/// Solves hermitian v = value metric v. The vectors are orthonormal in the metric, which is positive.
DenseSpectrum spectrum_of(const DenseMatrix& hermitian, const DenseMatrix& metric);

/// For each column of a basis, whether less than `cutoff` of its square norm lies outside the span of those before it.
std::vector<bool> dependent_columns(DenseMatrix gram, double cutoff);

/// positive^-1 b. Rows and columns of zeros are left out.
DenseMatrix solve_positive(const DenseMatrix& positive, const DenseMatrix& b);

/// Returns a t for which t† gram t is the identity. For each eigenvalue of `gram` below `cutoff` times the largest, it
/// has a column of zeros instead.
DenseMatrix orthonormalising_factor(const DenseMatrix& gram, double cutoff);

}  // namespace quarry

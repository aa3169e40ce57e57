#include "kernels/solver/dense_eigen.h"

// Threads would change the bits.
#define EIGEN_DONT_PARALLELIZE
#include <Eigen/Eigenvalues>

#include "kernels/field/errors.h"

namespace quarry {

std::vector<DenseEigenpair> dense_eigenpairs(const std::vector<std::vector<double>>& rows) {
  const auto size = std::ssize(rows);
  Eigen::MatrixXd lower = Eigen::MatrixXd::Zero(size, size);
  for (int i = 0; i < size; ++i) {
    for (int j = 0; j <= i; ++j) lower(i, j) = rows[i][j];
  }
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(lower);
  if (solver.info() != Eigen::Success || !lower.allFinite()) throw NumericalError("the Lanczos matrix is not finite");

  std::vector<DenseEigenpair> pairs;
  for (auto i = size - 1; i >= 0; --i) {
    const double* column = solver.eigenvectors().col(i).data();
    pairs.push_back({solver.eigenvalues()[i], {column, column + size}});
  }
  return pairs;
}

}  // namespace quarry

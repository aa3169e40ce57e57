#include "kernels/solver/dense.h"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>

#include "kernels/field/errors.h"

namespace quarry {

DenseSpectrum spectrum_of(const DenseMatrix& hermitian) {
  if (!hermitian.allFinite()) throw NumericalError("a matrix of inner products is not finite");
  const Eigen::SelfAdjointEigenSolver<DenseMatrix> solver(hermitian);
  if (solver.info() != Eigen::Success) throw NumericalError("a matrix of inner products could not be diagonalised");
  return {solver.eigenvalues(), solver.eigenvectors()};
}

DenseSpectrum spectrum_of(const DenseMatrix& hermitian, const DenseMatrix& metric) {
  const Eigen::LLT<DenseMatrix> factor(metric);
  if (factor.info() != Eigen::Success) throw NumericalError("the vectors of a basis have become linearly dependent");
  const DenseMatrix half = factor.matrixL().solve(hermitian).adjoint();
  DenseSpectrum spectrum = spectrum_of(factor.matrixL().solve(half));
  factor.matrixU().solveInPlace(spectrum.vectors);
  return spectrum;
}

std::vector<bool> dependent_columns(DenseMatrix gram, double cutoff) {
  const Eigen::VectorXd least = cutoff * gram.diagonal().real();
  std::vector<bool> dependent;
  for (Eigen::Index j = 0; j < gram.cols(); ++j) {
    const double pivot = gram(j, j).real();
    dependent.push_back(pivot < least[j]);
    if (dependent.back()) continue;
    const Eigen::VectorXcd column = gram.col(j).tail(gram.rows() - j - 1);
    gram.bottomRightCorner(column.size(), column.size()).noalias() -= column / pivot * column.adjoint();
  }
  return dependent;
}

DenseMatrix solve_positive(const DenseMatrix& positive, const DenseMatrix& b) { return positive.ldlt().solve(b); }

DenseMatrix orthonormalising_factor(const DenseMatrix& gram, double cutoff) {
  DenseSpectrum spectrum = spectrum_of(gram);
  const double least = cutoff * spectrum.values.maxCoeff();
  for (Eigen::Index j = 0; j < gram.cols(); ++j) {
    spectrum.vectors.col(j) *= spectrum.values[j] > least ? 1 / std::sqrt(spectrum.values[j]) : 0;
  }
  return spectrum.vectors;
}

}  // namespace quarry

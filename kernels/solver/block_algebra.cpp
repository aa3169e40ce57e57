#include "kernels/solver/block_algebra.h"

#include <cmath>

#include "kernels/field/errors.h"
#include "kernels/field/linear_algebra.h"

namespace quarry {
namespace {

/// Fills the columns of one block, from `column` on, down to the diagonal.
void fill_upper_columns(DenseMatrix& matrix, int column, const Basis& basis, const Field& image, const Scalars& norms) {
  int row = 0;
  for (auto block = basis.begin(); row <= column; row += block++->rhs_count()) {
    matrix.block(row, column, block->rhs_count(), image.rhs_count()) = gram(*block, image, norms);
  }
}

DenseMatrix hermitian_from_upper(const DenseMatrix& upper) { return upper.selfadjointView<Eigen::Upper>(); }

}  // namespace

Scalars roots_of(const Numbers& squares) {
  return Scalars(squares).map([](double square) { return std::sqrt(square); });
}

DenseMatrix gram(const Field& x, const Field& y, const Scalars& bounds) {
  DenseMatrix matrix(x.rhs_count(), y.rhs_count());
  gram_entries(matrix.data(), x, y, bounds, false);
  return matrix;
}

DenseMatrix hermitian_gram(const Field& x, const Field& y, const Scalars& bounds) {
  DenseMatrix matrix(x.rhs_count(), y.rhs_count());
  gram_entries(matrix.data(), x, y, bounds, true);
  matrix.diagonal().imag().setZero();
  return hermitian_from_upper(matrix);
}

void multiply(Field& out, const Field& x, const DenseMatrix& matrix, const Field* y) {
  if (matrix.rows() != x.rhs_count() || matrix.cols() != out.rhs_count()) {
    throw std::logic_error("a matrix does not fit the blocks that it multiplies");
  }
  multiply_block(out, x, matrix.data(), y);
}

int columns_of(const Basis& basis) {
  int count = 0;
  for (const Field& block : basis) count += block.rhs_count();
  return count;
}

void normalise(Field& block) {
  const Numbers squares = norm2(block);
  if (!std::ranges::all_of(squares, [](double square) { return std::isnormal(square); })) {
    throw NumericalError("a vector of a basis is not finite, or has vanished");
  }
  axpby(block, 1 / roots_of(squares), block, 0);
}

DenseMatrix matrix_in(const Basis& basis, const std::function<Field(const Field&)>& image) {
  DenseMatrix matrix(columns_of(basis), columns_of(basis));
  int column = 0;
  for (const Field& block : basis) {
    const Field product = image(block);
    fill_upper_columns(matrix, column, basis, product, roots_of(norm2(product)));
    column += block.rhs_count();
  }
  return hermitian_from_upper(matrix);
}

DenseMatrix overlaps_of(const Basis& basis) {
  DenseMatrix matrix(columns_of(basis), columns_of(basis));
  int column = 0;
  for (const Field& block : basis) {
    fill_upper_columns(matrix, column, basis, block, 1);
    column += block.rhs_count();
  }
  return hermitian_from_upper(matrix);
}

Basis rotated(const Basis& basis, const DenseMatrix& matrix) {
  Basis result;
  int column = 0;
  for (const Field& like : basis) {
    Field& sum = result.emplace_back(Field::like(like));
    int row = 0;
    for (const Field& block : basis) {
      multiply(sum, block, matrix.block(row, column, block.rhs_count(), sum.rhs_count()), row == 0 ? nullptr : &sum);
      row += block.rhs_count();
    }
    column += sum.rhs_count();
  }
  return result;
}

}  // namespace quarry

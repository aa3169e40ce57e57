// A stencil with a dense matrix for each site and offset: out(x) = sum over k of matrix_k(x) in(x + offset_k). The
// matrices are stored in half precision, and fields in single. Collective.
#pragma once

#include <optional>
#include <vector>

#include "kernels/field/epilogue.h"
#include "kernels/multigrid/site_matrices.h"

namespace quarry {

class MatrixStencil {
 public:
  /// The matrices' size is a multiple of 8. All must be set before the stencil is used.
  MatrixStencil(const Lattice& lattice, int size, std::vector<Coordinate> offsets);
  /// A stencil that acts within each site.
  explicit MatrixStencil(const SiteMatrices& matrices);

  void set(int term, const SiteMatrices& matrices);

  /// Applies all terms, or only one. `out` is not `in`.
  void apply(Field& out, const Field& in, const Epilogue& epilogue, std::optional<int> only_term = {}) const;

 private:
  int size_;
  std::vector<Coordinate> offsets_;
  Buffer tiles_;
};

}  // namespace quarry

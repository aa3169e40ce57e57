#pragma once

#include <vector>

namespace quarry {

struct DenseEigenpair {
  double value;
  std::vector<double> vector;
};

/// Of a real symmetric matrix, given by its rows up to the diagonal. The greatest value comes first.
std::vector<DenseEigenpair> dense_eigenpairs(const std::vector<std::vector<double>>& rows);

}  // namespace quarry

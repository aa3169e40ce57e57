#include "kernels/field/sums.h"

#include "kernels/comm/reduction.h"

namespace quarry {

Sums::Sums(const Field& like, int count)
    : ranks_(like.lattice().geometry().ranks),
      distinct_lanes_(like.packing().distinct_lanes),
      count_(count),
      accumulators_(make_accumulators(count)) {}

std::vector<double> Sums::totals() const {
  std::vector<BinnedSum> sums = read_accumulators(accumulators_, count_);
  add_over_ranks(sums, ranks_);
  std::vector<double> values;
  values.reserve(count_);
  for (const BinnedSum& sum : sums) values.push_back(sum.value());
  return values;
}

}  // namespace quarry

#include "kernels/field/sums.h"

#include "kernels/device/binned_sum.h"

namespace quarry {
namespace {

struct Reduction {
  Reduction() {
    MPI_Type_contiguous(sizeof(BinnedSum) / sizeof(std::int64_t), MPI_INT64_T, &type);
    MPI_Type_commit(&type);
    MPI_Op_create(add, /*commute=*/1, &operation);
  }

  static void add(void* terms, void* totals, int* count, MPI_Datatype* /*type*/) {
    for (int i = 0; i < *count; ++i) static_cast<BinnedSum*>(totals)[i].add(static_cast<BinnedSum*>(terms)[i]);
  }

  MPI_Datatype type{};
  MPI_Op operation{};
};

}  // namespace

Sums::Sums(const Field& like, int count)
    : ranks_(like.lattice().geometry().ranks),
      distinct_lanes_(like.packing().distinct_lanes),
      count_(count),
      accumulators_(make_accumulators(count)) {}

std::vector<double> Sums::totals() const {
  static const Reduction reduction;
  std::vector<BinnedSum> sums = read_accumulators(accumulators_, count_);
  MPI_Allreduce(MPI_IN_PLACE, sums.data(), count_, reduction.type, reduction.operation, ranks_);
  std::vector<double> values;
  values.reserve(count_);
  for (const BinnedSum& sum : sums) values.push_back(sum.value());
  return values;
}

}  // namespace quarry

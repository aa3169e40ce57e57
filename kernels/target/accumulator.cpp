#include "kernels/target/accumulator.h"

#include <algorithm>

#include "kernels/target/loop.h"

namespace quarry {

#ifdef __CUDACC__

Buffer make_accumulators(int count) {
  Buffer accumulators(sizeof(Accumulator) * Accumulator::kCopies * count);
  device::zero(accumulators.data(), accumulators.bytes());
  return accumulators;
}

std::vector<BinnedSum> read_accumulators(const Buffer& accumulators, int count) {
  const Buffer on_host(count * sizeof(BinnedSum), device::Memory::pinned_host);
  auto* const sums = on_host.as<BinnedSum>();
  auto* const copies = accumulators.as<Accumulator>();
  for_each_index(
      count, BinnedSum::kDigits, SITE_LAMBDA(unsigned which, unsigned k) {
        int top = 0;
        UNROLL for (int copy = 0; copy < Accumulator::kCopies; ++copy) top = max(top, copies[copy * count + which].top);
        unsigned long long total = 0;
        UNROLL for (int copy = 0; copy < Accumulator::kCopies; ++copy) total +=
            copies[copy * count + which].digit(top, k);
        if (k == 0) sums[which].top = top;
        sums[which].digits[k] = static_cast<std::int64_t>(total);
      });
  device::finish();
  return {sums, sums + count};
}

#else

void Accumulator::make_room(Doubles term) {
  int needed = top;
  for (int lane = 0; lane < kLanes<Doubles>; ++lane) needed = std::max(needed, top_digit(term[lane]));
  const int rise = needed - top;
  for (int k = BinnedSum::kDigits - 1; k >= 0; --k) digits[k] = k >= rise ? digits[k - rise] : Doubles{};
  top = needed;
  scale = top == BinnedSum::kNotFinite ? 0 : inverse_unit(top);
}

Buffer make_accumulators(int count) {
  Buffer accumulators(sizeof(Accumulator) * omp_get_max_threads() * count);
  device::zero(accumulators.data(), accumulators.bytes());
  return accumulators;
}

std::vector<BinnedSum> read_accumulators(const Buffer& accumulators, int count) {
  std::vector<BinnedSum> sums(count);
  for (std::size_t i = 0; i < accumulators.bytes() / sizeof(Accumulator); ++i) {
    const Accumulator& part = accumulators.as<Accumulator>()[i];
    BinnedSum sum{.top = part.top};
    for (int k = 0; k < BinnedSum::kDigits && part.top != BinnedSum::kNotFinite; ++k) {
      for (int lane = 0; lane < kLanes<Doubles>; ++lane)
        sum.digits[k] += static_cast<std::int64_t>(part.digits[k][lane]);
    }
    sums[i % count].add(sum);
  }
  return sums;
}

#endif

}  // namespace quarry

#include "kernels/device/accumulator.h"

#include <algorithm>
#include <limits>

#include "kernels/device/loop.h"

namespace quarry {

#ifdef __CUDACC__

namespace {

constexpr int kMaxSpareSums = 32;

Buffer zeros(std::size_t bytes) {
  Buffer buffer(bytes);
  device::zero(buffer.data(), bytes);
  return buffer;
}

/// A spare set of accumulators. It is cleared while the host waits for one sum, so that it is ready for the next.
Buffer& spare() {
  static auto* const buffer = new Buffer;
  return *buffer;
}

}  // namespace

Buffer make_accumulators(int count) {
  const std::size_t bytes = sizeof(Accumulator) * Accumulator::kCopies * count;
  return spare().bytes() == bytes ? std::move(spare()) : zeros(bytes);
}

std::vector<BinnedSum> read_accumulators(const Buffer& accumulators, int count) {
  // This marks the words that the kernel has not yet written. No real sum can have this value.
  constexpr std::int64_t kUnwritten = std::numeric_limits<std::int64_t>::min();
  const Buffer on_host(count * sizeof(BinnedSum), device::Memory::pinned_host);
  const std::size_t words = on_host.bytes() / sizeof(std::int64_t);
  std::fill_n(on_host.as<std::int64_t>(), words, kUnwritten);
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
  if (spare().bytes() != accumulators.bytes() && count <= kMaxSpareSums) spare() = zeros(accumulators.bytes());
  device::await_change(on_host.as<std::int64_t>(), words, kUnwritten);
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

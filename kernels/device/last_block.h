#pragma once

#include "kernels/device/buffer.h"
#include "kernels/device/loop.h"

namespace quarry {

/// For one index of for_each_index, the items 4k to 4k + 3 run in the same GPU thread block, one in each warp.
inline constexpr unsigned kWarpsPerBlock = 4;

/// Lets several thread blocks work independently on one index. The last of them to finish then continues with what all
/// have stored, so no block waits for another.
class LastBlock {
 public:
  /// Allocates a zeroed counter for each key. The buffer must outlive the kernel.
  static Buffer counters(std::size_t keys) {
    Buffer zeros(device::is_gpu() ? keys * sizeof(unsigned) : 0);
    if (zeros.data() != nullptr) device::zero(zeros.data(), zeros.bytes());
    return zeros;
  }

  LastBlock(const Buffer& counters, unsigned blocks) : counters_(counters.as<unsigned>()), blocks_(blocks) {}

  /// Returns whether this thread block is the last to arrive. Every thread of a block must call it, with a key that
  /// only the cooperating blocks share. On a CPU it is always true.
  SITE bool arrives([[maybe_unused]] unsigned key) const {
#ifdef __CUDACC__
    static_assert(kBlockWarps == kWarpsPerBlock);
    __threadfence();
    __syncthreads();
    const bool is_last = threadIdx.x == 0 && atomicAdd(counters_ + key, 1) + 1 == blocks_;
    if (is_last) __threadfence();
    return __syncthreads_or(is_last) != 0;
#else
    return true;
#endif
  }

 private:
  unsigned* counters_;
  unsigned blocks_;
};

}  // namespace quarry

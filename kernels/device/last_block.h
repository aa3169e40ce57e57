#pragma once

#include "kernels/device/buffer.h"
#include "kernels/device/loop.h"

namespace quarry {

/// Within one index, the sources 4k to 4k + 3 form a team, which on a GPU is a block.
inline constexpr unsigned kWarpsPerBlock = 4;

/// Lets several teams of one index work apart, and the last of them go on with what all have stored. No team waits.
class LastBlock {
 public:
  /// The memory for so many keys, which must outlast the kernel.
  static Buffer counters(std::size_t keys) {
    Buffer zeros(device::is_gpu() ? keys * sizeof(unsigned) : 0);
    if (zeros.data() != nullptr) device::zero(zeros.data(), zeros.bytes());
    return zeros;
  }

  LastBlock(const Buffer& counters, unsigned teams) : counters_(counters.as<unsigned>()), teams_(teams) {}

  /// Every member calls it, with a key that only the teams of its index share. It is for a GPU.
  SITE bool arrives([[maybe_unused]] unsigned key) const {
#ifdef __CUDACC__
    static_assert(kBlockWarps == kWarpsPerBlock);
    __threadfence();
    __syncthreads();
    const bool is_last = threadIdx.x == 0 && atomicAdd(counters_ + key, 1) + 1 == teams_;
    if (is_last) __threadfence();
    return __syncthreads_or(is_last) != 0;
#else
    return true;
#endif
  }

 private:
  unsigned* counters_;
  unsigned teams_;
};

}  // namespace quarry

// How a kernel runs: over OpenMP threads, or as a CUDA launch that returns before it has run.
#pragma once

#include <cstddef>

#include "kernels/device/device.h"
#include "kernels/device/pack.h"

namespace quarry {

#ifdef __CUDACC__
inline constexpr unsigned kBlockThreads = 128;
inline constexpr unsigned kBlockWarps = kBlockThreads / device::kItemBlock;

template <int Blocks, class Body>
__global__ void __launch_bounds__(kBlockThreads, Blocks)
    run_items(unsigned count, unsigned items, bool backwards, const __grid_constant__ Body body) {
#if __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();
  cudaTriggerProgrammaticLaunchCompletion();
#endif
  const unsigned block = backwards ? gridDim.x - 1 - blockIdx.x : blockIdx.x;
  const unsigned warp = block * kBlockWarps + threadIdx.x / device::kItemBlock;
  const unsigned run = items == 1 ? warp : warp / items;
  const unsigned index = run * device::kItemBlock + threadIdx.x % device::kItemBlock;
  if (index < count) body(index, warp - run * items);
}

/// From Hopper on, a kernel's thread blocks are placed while the previous kernel drains. They wait in run_items for it
/// to end.
template <int Blocks, class Body>
void launch(unsigned blocks, unsigned count, unsigned items, const Body& body) {
  static const bool waits_itself = [] {
    cudaFuncAttributes attributes{};
    cudaFuncGetAttributes(&attributes, run_items<Blocks, Body>);
    return attributes.ptxVersion >= 90;
  }();
  cudaLaunchAttribute early{cudaLaunchAttributeProgrammaticStreamSerialization};
  early.val.programmaticStreamSerializationAllowed = 1;
  cudaLaunchConfig_t config{blocks, kBlockThreads,         0, static_cast<cudaStream_t>(device::stream()),
                            &early, waits_itself ? 1U : 0U};
  cudaLaunchKernelEx(&config, run_items<Blocks, Body>, count, items, device::next_launch_is_backwards(), body);
}
#endif

/// Calls body(index, item) for each index below `count` and each item below `items`, in any order. The item varies
/// fastest; on a GPU it changes from warp to warp. A GPU caps the body's registers so that `Blocks` thread blocks fit
/// on one multiprocessor.
template <int Blocks = 1, class Body>
void for_each_index(unsigned count, unsigned items, const Body& body) {
  if (count == 0 || items == 0) return;
#ifdef __CUDACC__
  const unsigned warps = (count + device::kItemBlock - 1) / device::kItemBlock * items;
  launch<Blocks>((warps + kBlockWarps - 1) / kBlockWarps, count, items, body);
  device::check_launch();
#else
  // A shorter loop is not worth waking the threads for.
  constexpr unsigned kMinParallelCount = 16;
#pragma omp parallel firstprivate(body) if (count >= kMinParallelCount)
  {
#pragma omp for schedule(static) nowait
    for (unsigned index = 0; index < count; ++index) {
      for (unsigned item = 0; item < items; ++item) body(index, item);
    }
    finish_stores();
  }
#endif
}

template <class Body>
struct OnPacks {
  PackSet packs;
  Body body;

  SITE void operator()(unsigned index, unsigned item) const {
    const unsigned place = packs.nth(packs.skipped_first + index);
    body(packs.list == nullptr ? place : packs.list[place], item);
  }
};

/// Calls body(pack, item).
template <int Blocks = 1, class Body>
void for_each_pack(const PackSet& packs, unsigned items, const Body& body) {
  for_each_index<Blocks>(packs.count - packs.skipped_first - packs.skipped_last, items, OnPacks<Body>{packs, body});
}

}  // namespace quarry

#include <cuda_runtime.h>

#include <atomic>
#include <chrono>
#include <new>
#include <stdexcept>
#include <string_view>

#include "kernels/device/device.h"

namespace quarry::device {
namespace {

void check(cudaError_t error) {
  if (error != cudaSuccess) throw std::runtime_error(std::string("CUDA: ") + cudaGetErrorString(error));
}

cudaDeviceProp properties() {
  int gpu = 0;
  check(cudaGetDevice(&gpu));
  cudaDeviceProp found{};
  check(cudaGetDeviceProperties(&found, gpu));
  return found;
}

struct SideStream {
  SideStream() {
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    check(cudaEventCreateWithFlags(&mark, cudaEventDisableTiming));
  }

  cudaStream_t stream{};
  cudaEvent_t mark{};
};

const SideStream& side() {
  static const SideStream made;
  return made;
}

}  // namespace

bool is_gpu() { return true; }
int lanes(Precision /*precision*/) { return 1; }

std::uint64_t select(int rank_on_node) {
  int gpus = 0;
  check(cudaGetDeviceCount(&gpus));
  check(cudaSetDevice(rank_on_node % gpus));
  // A launcher may show each rank only its own GPU, so device numbers do not tell GPUs apart, but UUIDs do.
  const cudaUUID_t uuid = properties().uuid;
  return std::hash<std::string_view>()({uuid.bytes, sizeof uuid.bytes});
}

std::string model() { return properties().name; }

std::string build() {
  return "CUDA " + std::to_string(CUDART_VERSION / 1000) + "." + std::to_string(CUDART_VERSION % 1000 / 10) +
         ", architectures " QUARRY_CUDA_ARCHITECTURES;
}

std::optional<std::uint64_t> free_memory() {
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total));
  return free;
}

bool outgrows_caches(std::size_t /*bytes*/) { return false; }

void* allocate(std::size_t bytes, Memory memory) {
  void* data = nullptr;
  const cudaError_t error = memory == Memory::device ? cudaMalloc(&data, bytes) : cudaMallocHost(&data, bytes);
  if (error == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    throw std::bad_alloc();
  }
  check(error);
  return data;
}

void release(void* data, std::size_t /*bytes*/, Memory memory) noexcept {
  if (memory == Memory::device) {
    cudaFree(data);
  } else {
    cudaFreeHost(data);
  }
}

void copy(void* to, const void* from, std::size_t bytes) { check(cudaMemcpy(to, from, bytes, cudaMemcpyDefault)); }
void mark() { check(cudaEventRecord(side().mark)); }

void copy_aside(void* to, const void* from, std::size_t bytes) {
  check(cudaEventSynchronize(side().mark));
  if (bytes == 0) return;
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, side().stream));
  check(cudaStreamSynchronize(side().stream));
}

void zero(void* data, std::size_t bytes) { check(cudaMemsetAsync(data, 0, bytes)); }
void finish() { check(cudaDeviceSynchronize()); }
void check_launch() { check(cudaGetLastError()); }

bool next_launch_is_backwards() {
  static bool backwards = false;
  return backwards = !backwards;
}

void await_change(const std::int64_t* values, std::size_t count, std::int64_t from) {
  // Polling gives up after a short time, because a failed kernel writes nothing, and CUDA waits better for a long one.
  constexpr auto kPatience = std::chrono::milliseconds(2);
  const auto deadline = std::chrono::steady_clock::now() + kPatience;
  for (const volatile std::int64_t* value = values; value != values + count; ++value) {
    while (*value == from) {
      if (std::chrono::steady_clock::now() > deadline) return finish();
    }
  }
  std::atomic_thread_fence(std::memory_order_acquire);
}

}  // namespace quarry::device

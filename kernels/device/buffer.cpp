#include "kernels/device/buffer.h"

#include <algorithm>
#include <map>
#include <new>
#include <set>
#include <utility>

namespace quarry {
namespace {

using device::Memory;

/// A cache of freed blocks. It keeps them only while the total stays near the peak that was in use, so that the scratch
/// memory of one step does not add to that of the next.
class Cache {
 public:
  explicit Cache(Memory memory) : memory_(memory) {}

  void* take(std::size_t bytes) {
    void* data = nullptr;
    if (const auto [first, end] = idle_.equal_range(bytes); first != end) {
      // The block that came back last is the likeliest to be in the processor's caches.
      const auto newest = std::prev(end);
      data = newest->second;
      idle_.erase(newest);
      idle_bytes_ -= bytes;
    } else {
      data = allocate(bytes);
    }
    if (taken) taken->insert(data);
    used_bytes_ += bytes;
    peak_bytes_ = std::max(peak_bytes_, used_bytes_);
    return data;
  }

  void give_back(void* data, std::size_t bytes) {
    idle_.emplace(bytes, data);
    idle_bytes_ += bytes;
    used_bytes_ -= bytes;
  }

  void clear() {
    shrink_to(0);
    peak_bytes_ = used_bytes_;
  }

  [[nodiscard]] std::size_t peak_bytes() const { return peak_bytes_; }

  /// Takes those of the blocks that are idle, and returns them with their sizes.
  std::map<void*, std::size_t> take_again(const std::set<void*>& blocks) {
    std::map<void*, std::size_t> found;
    std::erase_if(idle_, [&](const auto& idle) {
      return blocks.contains(idle.second) && found.emplace(idle.second, idle.first).second;
    });
    for (const auto& [data, bytes] : found) {
      idle_bytes_ -= bytes;
      used_bytes_ += bytes;
    }
    return found;
  }

  /// While this has a value, it notes each block that is taken, and none is released.
  std::optional<std::set<void*>> taken;

 private:
  void* allocate(std::size_t bytes) {
    const std::size_t needed = used_bytes_ + bytes;
    if (taken) return device::allocate(bytes, memory_);
    // Releasing a GPU's memory waits for all its kernels, which would starve it between the stages of a solve.
    const bool is_on_gpu = device::is_gpu() && memory_ == Memory::device;
    const std::size_t slack = is_on_gpu ? std::max<std::size_t>(256 << 20, peak_bytes_ / 8) : 32 << 20;
    shrink_to(std::max(peak_bytes_, needed) - needed + slack);
    try {
      return device::allocate(bytes, memory_);
    } catch (const std::bad_alloc&) {
      shrink_to(0);
      return device::allocate(bytes, memory_);
    }
  }

  void shrink_to(std::size_t bytes) {
    while (idle_bytes_ > bytes) {
      const auto largest = std::prev(idle_.end());
      device::release(largest->second, largest->first, memory_);
      idle_bytes_ -= largest->first;
      idle_.erase(largest);
    }
  }

  Memory memory_;
  std::multimap<std::size_t, void*> idle_;
  std::size_t idle_bytes_ = 0;
  std::size_t used_bytes_ = 0;
  std::size_t peak_bytes_ = 0;
};

Cache& cache_of(Memory memory) {
  static Cache on_device(Memory::device);
  static Cache on_host(Memory::pinned_host);
  return memory == Memory::device ? on_device : on_host;
}

}  // namespace

Buffer::Buffer(std::size_t bytes, Memory memory)
    : block_(bytes == 0 ? nullptr : cache_of(memory).take(bytes), ReturnToCache{bytes, memory}) {}

void Buffer::ReturnToCache::operator()(void* data) const { cache_of(memory).give_back(data, bytes); }

MessageBuffer::MessageBuffer(std::size_t bytes)
    : device_(bytes), twin_(device::is_gpu() ? bytes : 0, Memory::pinned_host) {}

void MessageBuffer::copy_to_host() const {
  if (twin_.data() != nullptr) device::copy(twin_.data(), device_.data(), twin_.bytes());
}

void MessageBuffer::copy_to_device() const {
  if (twin_.data() != nullptr) device::copy(device_.data(), twin_.data(), twin_.bytes());
}

std::vector<Buffer> scratch_of(const std::function<void()>& work) {
  Cache& cache = cache_of(Memory::device);
  cache.taken.emplace();
  try {
    work();
  } catch (...) {
    cache.taken.reset();
    throw;
  }
  std::vector<Buffer> blocks;
  for (const auto& [data, bytes] : cache.take_again(std::exchange(cache.taken, {}).value())) {
    blocks.emplace_back().block_ = {data, {bytes, Memory::device}};
  }
  return blocks;
}

std::size_t peak_memory() { return cache_of(Memory::device).peak_bytes(); }

void release_cached_memory() {
  cache_of(Memory::device).clear();
  cache_of(Memory::pinned_host).clear();
}

}  // namespace quarry

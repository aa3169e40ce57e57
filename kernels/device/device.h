// The device that kernels run on, for code that is compiled once. cpu.cpp or cuda.cpp is chosen at link time.
// Kernels and copies run in the order of their calls.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

namespace quarry {

enum class Precision { float64, float32 };

inline std::size_t complex_bytes(Precision precision) { return precision == Precision::float64 ? 16 : 8; }

/// A set of packs: first, first + 1, and so on. With a list, which is in device memory, they are list[first],
/// list[first + 1], and so on.
struct PackSet {
  unsigned first = 0;
  unsigned count = 0;
  const unsigned* list = nullptr;
  /// Whether the first half of the set holds the even sites of a region, and the second half its odd sites.
  bool has_both_parities = false;
};

namespace device {

/// A field's packs are padded to a multiple of this number, which is the size of a GPU's warp.
inline constexpr unsigned kItemBlock = 32;

enum class Memory { device, pinned_host };

bool is_gpu();
/// Returns the number of sites in a pack.
int lanes(Precision precision = Precision::float64);

/// Selects one of the GPUs that this rank sees, and throws if there is none. It returns an identifier of the device's
/// memory, which is equal on the ranks of a node that share that memory.
std::uint64_t select(int rank_on_node);
/// Returns the model name of the CPU or GPU.
std::string model();
/// Describes the instruction set and the compiler that the kernels were built with.
std::string build();
/// Throws if this program has no code for the device.
void run_trial_kernel();
/// Returns the free memory of a GPU, or nothing if kernels use the host's memory.
std::optional<std::uint64_t> free_memory();

/// Whether a field of this size is too large for a CPU's caches, so that its start is evicted before its end is
/// written. It is always false on a GPU.
bool outgrows_caches(std::size_t bytes);

/// Throws std::bad_alloc if the memory is exhausted.
void* allocate(std::size_t bytes, Memory memory);
void release(void* data, std::size_t bytes, Memory memory) noexcept;

/// Copies between any two kinds of memory. The host may use its own side of the copy as soon as this returns.
void copy(void* to, const void* from, std::size_t bytes);
/// Records the current point in the queue of kernels and copies, for copy_aside().
void mark();
/// Copies on a side stream, which waits only for the work queued before the last mark() and overlaps with later work.
/// It returns when the copy is complete.
void copy_aside(void* to, const void* from, std::size_t bytes);
void zero(void* data, std::size_t bytes);
/// Waits for every kernel.
void finish();
void check_launch();
/// Returns true and false in turn. It decides whether a GPU runs the next kernel from its last item to its first, so
/// that each kernel starts on what the previous one left in the cache.
bool next_launch_is_backwards();
/// Polls these values in pinned memory until a kernel has changed all of them from `from`. That returns sooner than
/// finish() would.
void await_change(const std::int64_t* values, std::size_t count, std::int64_t from);

}  // namespace device
}  // namespace quarry

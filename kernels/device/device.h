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

/// The packs first, first + 1, ..., or with a list in device memory, list[first], list[first + 1], ...
struct PackSet {
  unsigned first = 0;
  unsigned count = 0;
  const unsigned* list = nullptr;
  /// Its two halves are the even and the odd sites of the same places.
  bool has_both_parities = false;
};

namespace device {

/// A field's packs are padded to a whole number of these.
inline constexpr unsigned kItemBlock = 32;

enum class Memory { device, pinned_host };

bool is_gpu();
/// The sites in a pack.
int lanes(Precision precision = Precision::float64);

/// Takes one of the GPUs that this rank sees, and returns a number that only the ranks of the node which share its
/// memory have. Throws if there is none.
std::uint64_t select(int rank_on_node);
/// The processor's or the GPU's model.
std::string model();
/// What the kernels were compiled for, and by what.
std::string build();
/// Throws if this program has no code for the device.
void run_trial_kernel();
/// Nothing if kernels use the host's memory.
std::optional<std::uint64_t> free_memory();

/// Whether a CPU has lost the start of a field of this size from its caches when it has written the end.
bool outgrows_caches(std::size_t bytes);

/// Throws std::bad_alloc.
void* allocate(std::size_t bytes, Memory memory);
void release(void* data, std::size_t bytes, Memory memory) noexcept;

/// Between any two memories. The host may use its side at once.
void copy(void* to, const void* from, std::size_t bytes);
/// Notes how far the calls have come.
void mark();
/// A copy that waits only for the calls before the last mark, and runs beside later ones. The host waits for it.
void copy_aside(void* to, const void* from, std::size_t bytes);
void zero(void* data, std::size_t bytes);
/// Waits for every kernel.
void finish();
void check_launch();
/// Whether a GPU runs the next kernel from its last item to its first. Kernels take turns, so that each starts on what
/// the one before has left in the cache.
bool turn_round();
/// Returns once a kernel has replaced each of these values in pinned memory, which is sooner than finish() would.
void await_change(const std::int64_t* values, std::size_t count, std::int64_t from);

}  // namespace device
}  // namespace quarry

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

/// Takes this rank's GPU, and returns how many ranks of the node share it. Throws if there is none.
int select(int rank_on_node, int ranks_on_node);
/// The processor's or the GPU's model.
std::string model();
/// What the kernels were compiled for, and by what.
std::string build();
/// Nothing if kernels use the host's memory.
std::optional<std::uint64_t> free_memory();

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

}  // namespace device
}  // namespace quarry

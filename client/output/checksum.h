// The first 512 bytes of a results.h5, which HDF5 leaves to its user, are a line with the SHA-256 of all the others.
// HDF5's own checksums would leave out its strings.
#pragma once

#include <cstddef>
#include <filesystem>

namespace quarry::client {

inline constexpr std::size_t kUserBlockBytes = 512;

/// Faults throw std::runtime_error.
void write_checksum(const std::filesystem::path& file);
/// Returns false for a file without one, and throws if it is wrong.
bool verify_checksum(const std::filesystem::path& file);

}  // namespace quarry::client

// Writes an SU(N) configuration as a 64-bit ILDG file, front to back.
#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <memory>
#include <span>

namespace quarry::formats {

using ByteSink = std::function<void(std::span<const std::byte>)>;

/// Hands on the numbers as big-endian doubles: ILDG's data, and the bytes of a configuration's digest.
void write_big_endian(std::span<const double> numbers, const ByteSink& sink);

/// The bytes depend on the links alone, so a repeated task stores the same blob.
class IldgWriter {
 public:
  IldgWriter(int colours, const std::array<int, 4>& extents, ByteSink sink);
  ~IldgWriter();
  IldgWriter(const IldgWriter&) = delete;
  IldgWriter& operator=(const IldgWriter&) = delete;

  /// The links of the next sites, in the common order. The last site ends the file with its checksum.
  /// Throws std::domain_error if a number is not finite.
  void write(std::span<const double> links);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace quarry::formats

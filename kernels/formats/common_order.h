// Links that lie in one run of a file, in the common order: the body of MILC, NERSC and LIME files.
#pragma once

#include <bit>

#include "kernels/formats/format.h"

namespace quarry::formats {

/// The most that one read asks of a source.
inline constexpr std::size_t kChunkBytes = std::size_t{4} << 20;

struct Body {
  Description description;
  std::uint64_t offset = 0;
  /// The length that was found in the file, which may differ from what the description implies.
  std::uint64_t bytes = 0;
  std::endian order = std::endian::big;
  /// N, or N - 1 for SU(N).
  int rows = 0;

  [[nodiscard]] std::size_t site_bytes() const;
  /// Whether the description implies this many bytes. Throws Fault for extents that no file can have.
  [[nodiscard]] bool length_fits() const;
  /// Throws Fault unless the length fits.
  void check_length() const;
};

class Checksum {
 public:
  virtual ~Checksum() = default;
  /// The stored bytes of the next whole sites.
  virtual void add(std::span<const std::byte> sites) = 0;
  /// Throws Fault.
  virtual void verify() const = 0;
};

/// The body's length must fit. `checksum` is null if the file states none.
std::unique_ptr<LinkStream> stream_body(ByteSource& source, const Body& body, std::unique_ptr<Checksum> checksum);
OpenPart parts_of(ByteSource& source, const Body& body);

}  // namespace quarry::formats

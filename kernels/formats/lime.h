// LIME, the container of ILDG and SciDAC files: records of a header, data, and zeros up to a multiple of 8.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "kernels/formats/byte_source.h"

namespace quarry::formats::lime {

inline constexpr std::size_t kHeaderBytes = 144;

enum class Flags : std::uint16_t { kNone = 0, kBeginsMessage = 0x8000, kEndsMessage = 0x4000 };

bool begins_record(std::string_view bytes);
std::array<std::byte, kHeaderBytes> record_header(std::string_view type, Flags flags, std::uint64_t bytes);
inline std::uint64_t padded(std::uint64_t bytes) { return (bytes + 7) / 8 * 8; }

struct Record {
  std::string type;
  /// The position and length of the record's data, which lie within the file.
  std::uint64_t offset = 0;
  std::uint64_t bytes = 0;
};

/// Walks through a file's records, and throws Fault at a damaged one.
class Scanner {
 public:
  /// `start` holds the file's first bytes, which need not be read again.
  Scanner(ByteSource& source, std::string_view start) : source_(source), window_(start) {}

  /// Returns nothing at the end of the file.
  std::optional<Record> next();
  /// Reads a record of at most 1 MiB.
  std::string text(const Record& record);

 private:
  /// The view stays valid until the next call.
  std::string_view view(std::uint64_t offset, std::size_t bytes);

  ByteSource& source_;
  std::string window_;
  std::uint64_t window_offset_ = 0;
  std::uint64_t next_offset_ = 0;
  int records_ = 0;
};

}  // namespace quarry::formats::lime

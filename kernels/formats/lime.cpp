#include "kernels/formats/lime.h"

#include <algorithm>

#include "kernels/formats/byte_order.h"
#include "kernels/formats/text.h"

namespace quarry::formats::lime {
namespace {

constexpr std::uint32_t kMagic = 0x456789AB;
constexpr std::uint32_t kVersion = 1;
constexpr std::size_t kVersionAndFlagsAt = 4;
constexpr std::size_t kLengthAt = 8;
constexpr std::size_t kTypeAt = 16;

constexpr int kMostRecords = 10'000;
constexpr std::uint64_t kLongestText = std::uint64_t{1} << 20;
constexpr std::uint64_t kReadAhead = std::uint64_t{16} << 10;

}  // namespace

bool begins_record(std::string_view bytes) {
  return bytes.size() >= sizeof(kMagic) && load<std::uint32_t>(bytes.data(), std::endian::big) == kMagic;
}

std::array<std::byte, kHeaderBytes> record_header(std::string_view type, Flags flags, std::uint64_t bytes) {
  std::array<std::byte, kHeaderBytes> header{};
  store(kMagic, header.data(), std::endian::big);
  store(kVersion << 16 | static_cast<std::uint32_t>(flags), &header[kVersionAndFlagsAt], std::endian::big);
  store(bytes, &header[kLengthAt], std::endian::big);
  std::ranges::copy(std::as_bytes(std::span(type)), &header[kTypeAt]);
  return header;
}

std::optional<Record> Scanner::next() {
  // The last record may lack its padding, or have stray bytes after it.
  if (next_offset_ >= source_.size()) return std::nullopt;
  const std::uint64_t left = source_.size() - next_offset_;
  const std::string_view header = view(next_offset_, std::min<std::uint64_t>(left, kHeaderBytes));
  if (header.size() < kHeaderBytes) {
    if (begins_record(header)) throw Fault("truncated: the file ends within the header of a LIME record");
    return std::nullopt;
  }
  if (!begins_record(header)) throw Fault("no LIME record begins at byte {}; the file is corrupt", next_offset_);
  if (++records_ > kMostRecords) throw Fault("the file has more than {} LIME records", kMostRecords);

  const std::string_view type = header.substr(kTypeAt);
  Record record{std::string(type.substr(0, type.find('\0'))), next_offset_ + kHeaderBytes,
                load<std::uint64_t>(&header[kLengthAt], std::endian::big)};
  if (record.bytes > left - kHeaderBytes) {
    throw Fault("truncated: the record {} should have {} bytes, but the file ends after {}", excerpt(record.type),
                record.bytes, left - kHeaderBytes);
  }
  next_offset_ = record.offset + padded(record.bytes);
  return record;
}

std::string Scanner::text(const Record& record) {
  if (record.bytes > kLongestText) {
    throw Fault("the record {} has {} bytes, and the limit is {}", excerpt(record.type), record.bytes, kLongestText);
  }
  return std::string(view(record.offset, record.bytes));
}

std::string_view Scanner::view(std::uint64_t offset, std::size_t bytes) {
  if (offset < window_offset_ || offset + bytes > window_offset_ + window_.size()) {
    window_.resize(std::min(bytes + kReadAhead, source_.size() - offset));
    window_offset_ = offset;
    source_.read(offset, std::as_writable_bytes(std::span(window_)));
  }
  return std::string_view(window_).substr(offset - window_offset_, bytes);
}

}  // namespace quarry::formats::lime

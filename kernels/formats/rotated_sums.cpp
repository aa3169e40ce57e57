#include "kernels/formats/rotated_sums.h"

#include <zlib.h>

#include <algorithm>

#include "kernels/formats/byte_order.h"

namespace quarry::formats {
namespace {

constexpr int kPeriod = 29 * 31;

void add_rotated(SumPair& sums, std::uint32_t word, int index) {
  sums[0] ^= std::rotl(word, index % 29);
  sums[1] ^= std::rotl(word, index % 31);
}

class RotatedChecksum : public Checksum {
 public:
  RotatedChecksum(RotatedSums sums, const SumPair& stated) : sums_(std::move(sums)), stated_(stated) {}

  void add(std::span<const std::byte> sites) override { sums_.add(sites); }
  void verify() const override {
    const SumPair found = sums_.sums();
    if (found == stated_) return;
    throw Fault("wrong checksum: the file states {:08x} {:08x}, but its links give {:08x} {:08x}; it is corrupt",
                stated_[0], stated_[1], found[0], found[1]);
  }

 private:
  RotatedSums sums_;
  SumPair stated_;
};

}  // namespace

RotatedSums::RotatedSums(std::size_t item_bytes, WordOf word_of)
    : word_of_(std::move(word_of)),
      folded_(kPeriod * item_bytes),
      word_of_zero_(word_of_(std::span(folded_).first(item_bytes))) {}

RotatedSums RotatedSums::of_words(std::endian order) {
  return {sizeof(std::uint32_t), [order](auto word) { return load<std::uint32_t>(word.data(), order); }};
}

RotatedSums RotatedSums::of_site_crcs(std::size_t site_bytes) {
  return {site_bytes, [](auto site) { return crc32_z(0, reinterpret_cast<const Bytef*>(site.data()), site.size()); }};
}

void RotatedSums::add(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const std::span<std::byte> room = std::span(folded_).subspan(position_ % folded_.size());
    const std::size_t count = std::min(room.size(), bytes.size());
    for (std::size_t i = 0; i < count; ++i) room[i] ^= bytes[i];
    bytes = bytes.subspan(count);
    position_ += count;
  }
  end_ = std::max(end_, position_);
}

SumPair RotatedSums::share() const {
  const std::size_t item_bytes = folded_.size() / kPeriod;
  SumPair sums{};
  for (int i = 0; i < kPeriod && i * item_bytes < end_; ++i) {
    add_rotated(sums, word_of_(std::span(folded_).subspan(i * item_bytes, item_bytes)) ^ word_of_zero_, i);
  }
  return sums;
}

SumPair RotatedSums::of_shares(SumPair shares, std::uint64_t bytes) const {
  // The terms w(0) of two whole periods cancel.
  const auto items = static_cast<int>(bytes / (folded_.size() / kPeriod) % (2 * kPeriod));
  for (int i = 0; i < items; ++i) add_rotated(shares, word_of_zero_, i);
  return shares;
}

std::unique_ptr<Checksum> rotated_checksum(RotatedSums sums, const SumPair& stated) {
  return std::make_unique<RotatedChecksum>(std::move(sums), stated);
}

}  // namespace quarry::formats

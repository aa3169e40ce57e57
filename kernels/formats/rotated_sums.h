// The checksums of MILC and SciDAC: sum29 is the XOR of rotl(w_i, i mod 29), and sum31 likewise.
#pragma once

#include <zlib.h>

#include <array>
#include <bit>
#include <cstdint>
#include <span>

#include "kernels/formats/format.h"

namespace quarry::formats {

using SumPair = std::array<std::uint32_t, 2>;

class RotatedSums {
 public:
  void add(std::uint32_t word) {
    lanes_[next_] ^= word;
    if (++next_ == lanes_.size()) next_ = 0;
  }

  /// SciDAC's words are the CRC-32 of each site's stored bytes.
  void add_site_crcs(std::span<const std::byte> sites, std::size_t site_bytes) {
    for (std::size_t at = 0; at < sites.size(); at += site_bytes) {
      add(crc32_z(0, reinterpret_cast<const Bytef*>(&sites[at]), site_bytes));
    }
  }

  [[nodiscard]] SumPair sums() const {
    SumPair sums{};
    for (int i = 0; i < kPeriod; ++i) {
      sums[0] ^= std::rotl(lanes_[i], i % 29);
      sums[1] ^= std::rotl(lanes_[i], i % 31);
    }
    return sums;
  }

  void verify(const SumPair& stated) const {
    const SumPair found = sums();
    if (found == stated) return;
    throw Fault("wrong checksum: the file states {:08x} {:08x}, but its links give {:08x} {:08x}; it is corrupt",
                stated[0], stated[1], found[0], found[1]);
  }

 private:
  // Words a period apart are rotated alike, so they are combined first and rotated once.
  static constexpr int kPeriod = 29 * 31;
  std::array<std::uint32_t, kPeriod> lanes_{};
  std::size_t next_ = 0;
};

}  // namespace quarry::formats

// The checksums of MILC and SciDAC: sum29 is the XOR of rotl(w_i, i mod 29), and sum31 likewise.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <vector>

#include "kernels/formats/common_order.h"

namespace quarry::formats {

using SumPair = std::array<std::uint32_t, 2>;

/// Each w_i is a function of an item of the data, and is affine over GF(2): w(a ^ b) = w(a) ^ w(b) ^ w(0). Items that
/// are 29 * 31 apart are rotated alike, so they are XORed as they come, and only 899 words are ever computed.
class RotatedSums {
 public:
  /// MILC's words are the data's own.
  static RotatedSums of_words(std::endian order);
  /// SciDAC's words are the CRC-32 of each site's stored bytes.
  static RotatedSums of_site_crcs(std::size_t site_bytes);

  void add(std::span<const std::byte> bytes);
  /// Only whole items may have been added.
  [[nodiscard]] SumPair sums() const { return of_shares(share(), position_); }

  /// For data that several writers add in parts: the next bytes lie at this offset.
  void seek(std::uint64_t offset) { position_ = offset; }
  /// The sums of w_i ^ w(0) over what was added. They are linear, so the parts' shares can be XORed.
  [[nodiscard]] SumPair share() const;
  /// The sums of data of this length, from the XOR of all its shares.
  [[nodiscard]] SumPair of_shares(SumPair shares, std::uint64_t bytes) const;

 private:
  using WordOf = std::function<std::uint32_t(std::span<const std::byte>)>;
  RotatedSums(std::size_t item_bytes, WordOf word_of);

  WordOf word_of_;
  std::vector<std::byte> folded_;
  std::uint32_t word_of_zero_;
  std::uint64_t position_ = 0;
  /// Items past this offset are still 0, which spares a small lattice most of the words.
  std::uint64_t end_ = 0;
};

std::unique_ptr<Checksum> rotated_checksum(RotatedSums sums, const SumPair& stated);

}  // namespace quarry::formats

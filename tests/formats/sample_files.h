// Gauge files made byte by byte from the formats' definitions, with no use of the code under test.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "kernels/formats/gauge_reader.h"

namespace quarry::formats::samples {

struct Links {
  int colours;
  std::array<int, 4> extents;
  std::vector<double> numbers;

  [[nodiscard]] std::size_t sites() const { return numbers.size() / (8 * colours * colours); }
};

struct Storage {
  int bits = 64;
  bool little = false;
  bool drops_row = false;
};

/// Seeded SU(N) matrices, or phases for N = 1.
Links random_links(int colours, const std::array<int, 4>& extents = {2, 3, 1, 4});
/// What 32 bits keep of them.
std::vector<double> rounded(std::vector<double> numbers);
std::string encode(const Links& links, const Storage& storage = {});

std::string milc_file(const Links& links, bool little = false);
/// `keys` are lines beside the extents and the checksum.
std::string nersc_file(const Links& links, const std::string& keys, const Storage& storage = {});
std::string lime_record(const std::string& type, const std::string& data);
/// `tags` stand beside the extents.
std::string ildg_format(const Links& links, const std::string& tags);
std::array<std::uint32_t, 2> scidac_sums(const std::string& data, std::size_t sites);
std::string scidac_checksum(const std::string& data, std::size_t sites);
/// SU(N) in 64 bits, with a checksum.
std::string ildg_file(const Links& links);

/// Throws std::out_of_range at a read outside the file.
class MemorySource : public ByteSource {
 public:
  explicit MemorySource(std::string bytes) : bytes_(std::move(bytes)) {}
  [[nodiscard]] std::uint64_t size() const override { return bytes_.size(); }
  void read(std::uint64_t offset, std::span<std::byte> bytes) override;

  std::vector<std::size_t> read_sizes;

 private:
  std::string bytes_;
};

Description describe(const std::string& file, const Expectation& expectation = {});
/// In slabs of five sites.
std::vector<double> read_links(const std::string& file, const Expectation& expectation = {});
/// The message of BadFile for the file, which is named "sample", or "accepted".
std::string refusal(const std::string& file, const Expectation& expectation = {});
/// The first `from` must exist.
std::string replaced(std::string text, const std::string& from, const std::string& to);

}  // namespace quarry::formats::samples

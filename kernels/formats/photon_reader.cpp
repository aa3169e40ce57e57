#include "kernels/formats/photon_reader.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <vector>

#include "kernels/formats/byte_order.h"
#include "kernels/formats/common_order.h"

namespace quarry::formats {
namespace {

/// The file has no checksum, but the wrong byte order gives implausibly large numbers.
constexpr double kLargestPotential = 1e6;
constexpr double kSmallestPotential = 1e-300;

}  // namespace

PhotonReader::PhotonReader(ByteSource& source, std::string name, const std::array<int, 4>& extents)
    : source_(source), name_(std::move(name)) {
  std::uint64_t bytes = 4 * sizeof(double);
  for (const int extent : extents) bytes *= extent;
  if (source.size() == bytes) return;
  throw BadFile(
      fmt::format("{}: a photon field on the lattice [{}] has {} bytes, not {}: four big-endian doubles for "
                  "each site, and no header",
                  name_, fmt::join(extents, ", "), bytes, source.size()));
}

void PhotonReader::read(std::span<double> numbers) {
  source_.read(done_ * sizeof(double), std::as_writable_bytes(numbers));
  for (double& number : numbers) {
    number = load<double>(&number, std::endian::big);
    const double size = std::abs(number);
    if (!(size <= kLargestPotential) || (size > 0 && size < kSmallestPotential)) {
      throw BadFile(fmt::format("{}: number {} of the photon field is {}; is the file damaged, or not big-endian?",
                                name_, done_, number));
    }
    ++done_;
  }
}

void PhotonReader::check_all() {
  std::vector<double> numbers;
  while (const std::uint64_t left = source_.size() / sizeof(double) - done_) {
    numbers.resize(std::min<std::uint64_t>(left, kChunkBytes / sizeof(double)));
    read(numbers);
  }
}

}  // namespace quarry::formats

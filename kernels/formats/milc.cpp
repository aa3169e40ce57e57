// MILC's own format: a header of 96 bytes, then SU(3) links in 32 bits. The magic number tells the byte order.
#include "kernels/formats/byte_order.h"
#include "kernels/formats/common_order.h"
#include "kernels/formats/rotated_sums.h"

namespace quarry::formats {
namespace {

constexpr std::int32_t kMagic = 20103;
constexpr std::size_t kExtentsAt = 4;
constexpr std::size_t kSiteListAt = 84;
constexpr std::size_t kSumsAt = 88;
constexpr std::size_t kHeaderBytes = 96;

bool has_magic(std::string_view start, std::endian order) {
  return start.size() >= sizeof(kMagic) && load<std::int32_t>(start.data(), order) == kMagic;
}

bool recognises(std::string_view start) {
  return has_magic(start, std::endian::big) || has_magic(start, std::endian::little);
}

Header read_header(ByteSource& source, std::string_view start, const Expectation& /*expectation*/) {
  if (start.size() < kHeaderBytes) throw Fault("truncated: the file ends within its MILC header");
  const std::endian order = has_magic(start, std::endian::big) ? std::endian::big : std::endian::little;
  const auto word = [&](std::size_t at) { return load<std::uint32_t>(&start[at], order); };
  if (word(kSiteListAt) != 0) throw Fault("a MILC file with a site list is not supported; save it in serial order");

  Description description{.format = "milc", .group = "SU(3)", .colours = 3, .bits = 32};
  for (std::size_t mu = 0; mu < 4; ++mu) description.extents[mu] = static_cast<int>(word(kExtentsAt + 4 * mu));
  const Body body{description, kHeaderBytes, source.size() - kHeaderBytes, order, 3};
  body.check_length();

  const SumPair sums = {word(kSumsAt), word(kSumsAt + 4)};
  return {description, {}, [&source, body, sums] {
            return stream_body(source, body, rotated_checksum(RotatedSums::of_words(body.order), sums));
          }};
}

}  // namespace

const Format kMilc = {"MILC", recognises, read_header};

}  // namespace quarry::formats

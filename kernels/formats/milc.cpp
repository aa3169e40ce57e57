// MILC's own format: a header of 96 bytes, then SU(3) links in 32 bits. The magic number tells the byte order.
#include "kernels/formats/byte_order.h"
#include "kernels/formats/common_order.h"
#include "kernels/formats/link_writer.h"
#include "kernels/formats/rotated_sums.h"
#include "kernels/formats/scratch_file.h"

namespace quarry::formats {
namespace milc {
namespace {

constexpr std::int32_t kMagic = 20103;
/// The magic numbers of versions 1 to 4, and of 1996. Such files would otherwise be taken for damaged openQCD files.
constexpr std::array kEarlyMagics{59354, 53546};
constexpr std::size_t kExtentsAt = 4;
constexpr std::size_t kDateAt = 20;
constexpr std::size_t kSiteListAt = 84;
constexpr std::size_t kSumsAt = 88;
constexpr std::size_t kHeaderBytes = 96;
/// The byte order of the files that quarry writes.
constexpr std::endian kOrder = std::endian::big;

bool has_magic(std::string_view start, std::endian order, std::int32_t magic = kMagic) {
  return start.size() >= sizeof(magic) && load<std::int32_t>(start.data(), order) == magic;
}

bool has_magic_in_either_order(std::string_view start, std::int32_t magic) {
  return has_magic(start, std::endian::big, magic) || has_magic(start, std::endian::little, magic);
}

bool is_early(std::string_view start) {
  return std::ranges::any_of(kEarlyMagics, [&](int magic) { return has_magic_in_either_order(start, magic); });
}

bool recognises(std::string_view start) { return has_magic_in_either_order(start, kMagic) || is_early(start); }

Header read_header(ByteSource& source, std::string_view start, const Expectation& /*expectation*/) {
  if (is_early(start)) throw Fault("an early format of MILC, which is not supported; let MILC read and save it again");
  if (start.size() < kHeaderBytes) throw Fault("truncated: the file ends within its MILC header");
  const std::endian order = has_magic(start, std::endian::big) ? std::endian::big : std::endian::little;
  const auto word = [&](std::size_t at) { return load<std::uint32_t>(&start[at], order); };
  if (word(kSiteListAt) != 0) throw Fault("a MILC file with a site list is not supported; save it in serial order");

  Description description{.format = "milc", .group = "SU(3)", .colours = 3, .bits = 32};
  for (std::size_t mu = 0; mu < 4; ++mu) description.extents[mu] = static_cast<int>(word(kExtentsAt + 4 * mu));
  const Body body{description, kHeaderBytes, source.size() - kHeaderBytes, order, 3};
  body.check_length();

  const SumPair sums = {word(kSumsAt), word(kSumsAt + 4)};
  const auto open_links = [&source, body, sums] {
    return stream_body(source, body, rotated_checksum(RotatedSums::of_words(body.order), sums));
  };
  return {description, {}, true, open_links, parts_of(source, body)};
}

RotatedSums written_sums(std::size_t /*site_bytes*/ = 0) { return RotatedSums::of_words(kOrder); }

Frame frame_of(const Description& description, const SumPair& sums) {
  std::string header(kHeaderBytes, '\0');
  store(kMagic, header.data(), kOrder);
  for (std::size_t mu = 0; mu < 4; ++mu) store(description.extents[mu], &header[kExtentsAt + 4 * mu], kOrder);
  kFixedDate.copy(&header[kDateAt], kFixedDate.size());
  store(sums[0], &header[kSumsAt], kOrder);
  store(sums[1], &header[kSumsAt + 4], kOrder);
  return {header, {}};
}

/// The checksums come first, so the links wait in a scratch file.
class Writer : public LinkWriter {
 public:
  explicit Writer(const Output& output) : output_(output), body_(output.scratch_folder) {}

  void write(std::span<const double> links) override {
    encode_numbers(links, 32, kOrder, [this](std::span<const std::byte> bytes) {
      sums_.add(bytes);
      body_.write(bytes);
    });
  }

  void finish() override {
    const Frame frame = frame_of(output_.description, sums_.sums());
    output_.sink(std::as_bytes(std::span(frame.head)));
    body_.send_to(output_.sink);
  }

 private:
  Output output_;
  ScratchFile body_;
  RotatedSums sums_ = written_sums();
};

}  // namespace
}  // namespace milc

const Format kMilc = {"MILC", milc::recognises, milc::read_header};
const Framing kMilcFraming = {milc::written_sums, milc::frame_of};

std::unique_ptr<LinkWriter> milc_writer(const Output& output) { return std::make_unique<milc::Writer>(output); }

}  // namespace quarry::formats

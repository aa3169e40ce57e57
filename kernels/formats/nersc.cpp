// The NERSC archive format: lines KEY = value between BEGIN_HEADER and END_HEADER, then the links.
#include <algorithm>
#include <map>
#include <vector>

#include "kernels/formats/byte_order.h"
#include "kernels/formats/common_order.h"
#include "kernels/formats/link_writer.h"
#include "kernels/formats/scratch_file.h"
#include "kernels/formats/text.h"
#include "kernels/formats/time_slices.h"

namespace quarry::formats {
namespace nersc {
namespace {

/// Some writers give the means to six digits.
constexpr double kMeanTolerance = 1e-5;
constexpr std::string_view kOwnPrefix = "QUARRY_";

class Keys {
 public:
  explicit Keys(std::string_view start) {
    for (;;) {
      const auto end = start.find('\n', bytes_);
      if (end == std::string_view::npos) {
        throw Fault("no END_HEADER in the first {} bytes; the NERSC header is truncated or too long", start.size());
      }
      const std::string_view line = trimmed(start.substr(bytes_, end - bytes_));
      bytes_ = end + 1;
      if (line == "END_HEADER") return;
      const auto equals = line.find('=');
      if (equals == std::string_view::npos) continue;
      const std::string_view value = trimmed(line.substr(equals + 1));
      if (!value.empty()) values_.emplace(trimmed(line.substr(0, equals)), value);
    }
  }

  [[nodiscard]] std::size_t bytes() const { return bytes_; }

  /// An empty value counts as none.
  [[nodiscard]] std::optional<std::string_view> find(std::string_view key) const {
    const auto [first, end] = values_.equal_range(key);
    if (first == end) return std::nullopt;
    if (std::count(first, end, *first) != std::distance(first, end)) {
      throw Fault("the header gives {} twice, with different values", key);
    }
    return first->second;
  }

  /// Returns the first value of a key that may repeat, or an empty text if it is absent.
  [[nodiscard]] std::string_view first(std::string_view key) const {
    const auto [found, end] = values_.equal_range(key);
    return found == end ? "" : found->second;
  }

  [[nodiscard]] std::string_view need(std::string_view key) const {
    if (const auto value = find(key)) return *value;
    throw Fault("the NERSC header has no {}", key);
  }

  [[nodiscard]] std::optional<double> real(std::string_view key) const {
    const auto value = find(key);
    return value ? std::optional(parse_number<double>(*value, key)) : std::nullopt;
  }

 private:
  std::multimap<std::string_view, std::string_view> values_;
  std::size_t bytes_ = 0;
};

std::uint32_t word_sum(std::span<const std::byte> bytes, std::endian order) {
  std::uint32_t sum = 0;
  for (std::size_t at = 0; at < bytes.size(); at += 4) sum += load<std::uint32_t>(&bytes[at], order);
  return sum;
}

class NerscChecksum : public Checksum {
 public:
  NerscChecksum(std::uint32_t stated, std::endian order) : stated_(stated), order_(order) {}

  void add(std::span<const std::byte> sites) override { sum_ += word_sum(sites, order_); }
  void verify() const override {
    if (sum_ == stated_) return;
    throw Fault("wrong checksum: the header states {:08x}, but the links give {:08x}; the file is corrupt", stated_,
                sum_);
  }

 private:
  std::uint32_t stated_;
  std::endian order_;
  std::uint32_t sum_ = 0;
};

/// Returns big-endian, unless only little-endian fits the checksum. This costs a pass over the links.
std::endian order_by_checksum(ByteSource& source, const Body& body, std::uint32_t stated) {
  std::uint32_t big = 0;
  std::uint32_t little = 0;
  std::vector<std::byte> chunk;
  for (std::uint64_t done = 0; done < body.bytes; done += chunk.size()) {
    chunk.resize(std::min<std::uint64_t>(kChunkBytes, body.bytes - done));
    source.read(body.offset + done, chunk);
    big += word_sum(chunk, std::endian::big);
    little += word_sum(chunk, std::endian::little);
  }
  return little == stated && big != stated ? std::endian::little : std::endian::big;
}

/// Returns whether the value names the byte order.
bool read_floating_point(std::string_view value, Body& body) {
  for (const int bits : {32, 64}) {
    for (const std::string_view suffix : {"BIG", "LITTLE", ""}) {
      if (value != fmt::format("IEEE{}{}", bits, suffix)) continue;
      body.description.bits = bits;
      body.order = suffix == "LITTLE" ? std::endian::little : std::endian::big;
      return !suffix.empty();
    }
  }
  throw Fault("FLOATING_POINT {} is not supported; it must be IEEE32 or IEEE64, then BIG or LITTLE", excerpt(value));
}

/// The body must have its extents and bits.
void read_datatype(std::string_view value, Body& body) {
  for (int n = 2; n <= kMostColours; ++n) {
    const bool plain = value == fmt::format("4D_SU{}_GAUGE", n);
    if (!plain && value != fmt::format("4D_SU{0}_GAUGE_{0}x{0}", n)) continue;
    body.description.group = fmt::format("SU({})", n);
    body.description.colours = n;
    body.rows = n;
    // Beyond SU(3), writers differ on whether the plain name leaves out a row.
    if (plain && (n == 3 || !body.length_fits())) body.rows = n - 1;
    return;
  }
  throw Fault("DATATYPE {} is not supported; it must be like 4D_SU3_GAUGE or 4D_SU3_GAUGE_3x3", excerpt(value));
}

bool recognises(std::string_view start) { return trimmed(start).starts_with("BEGIN_HEADER"); }

Header read_header(ByteSource& source, std::string_view start, const Expectation& /*expectation*/) {
  const Keys keys(start);
  Body body;
  body.description.format = "nersc";
  body.offset = keys.bytes();
  body.bytes = source.size() - keys.bytes();
  for (std::size_t mu = 0; mu < 4; ++mu) {
    const std::string key = fmt::format("DIMENSION_{}", mu + 1);
    body.description.extents[mu] = parse_number<int>(keys.need(key), key);
  }
  const bool order_is_named = read_floating_point(keys.find("FLOATING_POINT").value_or("IEEE32BIG"), body);
  read_datatype(keys.need("DATATYPE"), body);
  body.check_length();
  body.description.provenance = parse_provenance(start.substr(0, keys.bytes()), kOwnPrefix);
  note_foreign_update(body.description.provenance, keys.first("SEQUENCE_NUMBER"));

  std::optional<std::uint32_t> sum;
  if (const auto text = keys.find("CHECKSUM")) sum = parse_checksum(*text, "CHECKSUM");
  const auto open_links = [&source, body, sum, order_is_named]() mutable {
    if (!sum) return stream_body(source, body, nullptr);
    if (!order_is_named) body.order = order_by_checksum(source, body, *sum);
    return stream_body(source, body, std::make_unique<NerscChecksum>(*sum, body.order));
  };
  // Only the whole body can tell a byte order that the header leaves open.
  return {body.description,
          {keys.real("PLAQUETTE"), keys.real("LINK_TRACE"), kMeanTolerance},
          sum.has_value(),
          open_links,
          order_is_named || !sum ? parts_of(source, body) : nullptr};
}

/// The checksum and the means come first, so the links wait in a scratch file.
class Writer : public LinkWriter {
 public:
  explicit Writer(const Output& output) : output_(output), body_(output.scratch_folder), meter_(output.description) {}

  void write(std::span<const double> links) override {
    meter_.add(links);
    encode_numbers(links, output_.description.bits, std::endian::big, [this](std::span<const std::byte> bytes) {
      sum_ += word_sum(bytes, std::endian::big);
      body_.write(bytes);
    });
  }

  /// MILC needs exactly one blank after each =, and Grid needs SEQUENCE_NUMBER.
  void finish() override {
    const Description& description = output_.description;
    std::string header =
        fmt::format("BEGIN_HEADER\nHDR_VERSION = 1.0\nDATATYPE = 4D_SU{0}_GAUGE_{0}x{0}\n", description.colours);
    for (int mu = 0; mu < 4; ++mu) header += fmt::format("DIMENSION_{} = {}\n", mu + 1, description.extents[mu]);
    for (int mu = 0; mu < 4; ++mu) header += fmt::format("BOUNDARY_{} = PERIODIC\n", mu + 1);
    const Means means = meter_.means();
    const Provenance& provenance = description.provenance;
    header += provenance_text(provenance, kOwnPrefix);
    header += fmt::format(
        "CHECKSUM = {:08x}\nLINK_TRACE = {}\nPLAQUETTE = {}\nSEQUENCE_NUMBER = {}\nFLOATING_POINT = IEEE{}BIG\n"
        "END_HEADER\n",
        sum_, finite_mean(means.link_trace), finite_mean(means.plaquette),
        provenance.contains("update") ? provenance.at("update") : "0", description.bits);
    output_.sink(std::as_bytes(std::span(header)));
    body_.send_to(output_.sink);
  }

 private:
  Output output_;
  ScratchFile body_;
  MeanMeter meter_;
  std::uint32_t sum_ = 0;
};

}  // namespace
}  // namespace nersc

const Format kNersc = {"NERSC", nersc::recognises, nersc::read_header};

std::unique_ptr<LinkWriter> nersc_writer(const Output& output) { return std::make_unique<nersc::Writer>(output); }

}  // namespace quarry::formats

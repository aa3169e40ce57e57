#include "kernels/formats/gauge_writer.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <memory>

#include "kernels/formats/byte_order.h"
#include "kernels/formats/groups.h"
#include "kernels/formats/link_writer.h"

namespace quarry::formats {
namespace {

using Groups = WritableFormat::Groups;

/// 1 MiB of doubles.
constexpr std::size_t kChunkNumbers = std::size_t{1} << 17;

struct WriterEntry {
  WritableFormat format;
  std::unique_ptr<LinkWriter> (*open)(const Output&);
  const Framing* framing = nullptr;
};

// A SciDAC file does not say whether its group is special, so U(N) would be read back as SU(N).
constexpr std::array kWriters = {
    WriterEntry{{"ildg", "ildg", Groups::kAll, 32, 64}, lime_writer, &kLimeFraming},
    WriterEntry{{"scidac", "scidac", Groups::kSpecial, 32, 64}, lime_writer, &kLimeFraming},
    WriterEntry{{"nersc", "nersc", Groups::kSpecial, 32, 64}, nersc_writer},
    WriterEntry{{"milc", "milc", Groups::kSu3, 32, 32}, milc_writer, &kMilcFraming},
    WriterEntry{{"openqcd", "openqcd", Groups::kSu3, 64, 64, true}, openqcd_writer},
    WriterEntry{{"hdf5", "h5", Groups::kAll, 32, 64}, hdf5_writer}};

const WriterEntry& writer_entry(std::string_view name) {
  for (const WriterEntry& entry : kWriters) {
    if (entry.format.name == name) return entry;
  }
  throw std::invalid_argument(fmt::format("there is no format {:?}", name));
}

template <class Real, std::endian Order>
void encode_as(std::span<const double> numbers, const ByteSink& sink) {
  const auto room = std::make_unique_for_overwrite<BitsOf<Real>[]>(std::min(kChunkNumbers, numbers.size()));
  while (!numbers.empty()) {
    const std::span chunk(room.get(), std::min(kChunkNumbers, numbers.size()));
    std::ranges::transform(numbers.first(chunk.size()), chunk.begin(), [](double number) {
      return reordered(std::bit_cast<BitsOf<Real>>(static_cast<Real>(number)), Order);
    });
    sink(std::as_bytes(chunk));
    numbers = numbers.subspan(chunk.size());
  }
}

}  // namespace

std::vector<WritableFormat> writable_formats() {
  std::vector<WritableFormat> formats(kWriters.size());
  std::ranges::transform(kWriters, formats.begin(), &WriterEntry::format);
  return formats;
}

WritableFormat writable_format(std::string_view name) { return writer_entry(name).format; }

const Framing* framing_of(std::string_view format) { return writer_entry(format).framing; }

void require_held(const Description& description) {
  const WritableFormat& format = writer_entry(description.format).format;
  const auto require = [&](bool holds, std::string_view what, std::string_view instead) {
    if (holds) return;
    throw std::invalid_argument(
        fmt::format("the format {} cannot hold {}; it takes only {}", format.name, what, instead));
  };
  const auto group = group_named(description.group);
  require(group && group->colours == description.colours, description.group, "N up to 6");
  require(format.groups != Groups::kSu3 || description.group == "SU(3)", description.group, "SU(3)");
  require(format.groups != Groups::kSpecial || group->is_special, description.group, "SU(N)");
  require(description.bits == format.least_bits || description.bits == format.most_bits,
          description.bits == 32 ? "single precision" : "double precision",
          format.most_bits == 32 ? "single" : "double");
  const auto is_even = [](int extent) { return extent % 2 == 0; };
  require(!format.needs_even_extents || std::ranges::all_of(description.extents, is_even),
          fmt::format("the lattice [{}]", fmt::join(description.extents, ", ")), "even extents");
}

std::span<const double> storable(std::span<const double> numbers, int bits, std::vector<double>& rounded) {
  if (bits == 32) {
    rounded.resize(numbers.size());
    std::ranges::transform(numbers, rounded.begin(), [](double number) { return static_cast<float>(number); });
    numbers = rounded;
  }
  if (!std::ranges::all_of(numbers, [](double number) { return std::isfinite(number); })) {
    throw std::domain_error(fmt::format("a link holds a number that is not finite in {} bits", bits));
  }
  return numbers;
}

void encode_numbers(std::span<const double> numbers, int bits, std::endian order, const ByteSink& sink) {
  using enum std::endian;
  if (bits == 32) return (order == big ? encode_as<float, big> : encode_as<float, little>)(numbers, sink);
  (order == big ? encode_as<double, big> : encode_as<double, little>)(numbers, sink);
}

void write_big_endian(std::span<const double> numbers, const ByteSink& sink) {
  encode_numbers(numbers, 64, std::endian::big, sink);
}

GaugeWriter::GaugeWriter(const Description& description, const ByteSink& sink,
                         const std::filesystem::path& scratch_folder)
    : description_(description), sites_left_(description.sites()) {
  require_held(description);
  writer_ = writer_entry(description.format).open({description, sink, scratch_folder});
}

GaugeWriter::~GaugeWriter() = default;

void GaugeWriter::write(std::span<const double> links) {
  const std::size_t site_numbers = description_.site_numbers();
  if (links.size() % site_numbers != 0 || links.size() / site_numbers > sites_left_) {
    throw std::invalid_argument("a write must give whole sites, and no more than are left");
  }
  while (!links.empty()) {
    const std::span<const double> chunk =
        links.first(std::min(links.size(), kChunkNumbers - kChunkNumbers % site_numbers));
    links = links.subspan(chunk.size());
    // A header's means are those of the numbers that are stored.
    writer_->write(storable(chunk, description_.bits, rounded_));
    sites_left_ -= chunk.size() / site_numbers;
    if (sites_left_ == 0) writer_->finish();
  }
}

}  // namespace quarry::formats

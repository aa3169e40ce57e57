#include "kernels/formats/ildg_writer.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "kernels/formats/byte_order.h"
#include "kernels/formats/lime.h"
#include "kernels/formats/rotated_sums.h"

namespace quarry::formats {
namespace {

using lime::Flags;

/// 1 MiB.
constexpr std::size_t kChunkNumbers = std::size_t{1} << 17;

void write_text(const ByteSink& sink, std::string_view type, Flags flags, std::string text) {
  text += '\0';
  sink(lime::record_header(type, flags, text.size()));
  text.resize(lime::padded(text.size()));
  sink(std::as_bytes(std::span(text)));
}

void write_xml(const ByteSink& sink, std::string_view type, Flags flags, const std::string& element) {
  write_text(sink, type, flags, R"(<?xml version="1.0" encoding="UTF-8"?>)" + element);
}

void write_descriptions(const ByteSink& sink, int colours, const std::array<int, 4>& extents) {
  write_xml(sink, "scidac-private-file-xml", Flags::kBeginsMessage,
            fmt::format("<scidacFile><version>1.1</version><spacetime>4</spacetime><dims>{}</dims>"
                        "<volfmt>0</volfmt></scidacFile>",
                        fmt::join(extents, " ")));
  write_xml(sink, "scidac-file-xml", Flags::kEndsMessage, "<title>quarry gauge configuration</title>");
  // The date is fixed, so that equal links make equal files.
  write_xml(sink, "scidac-private-record-xml", Flags::kBeginsMessage,
            fmt::format("<scidacRecord><version>1.1</version><date>Thu Jan  1 00:00:00 1970 UTC</date>"
                        "<recordtype>0</recordtype><datatype>QDP_D{0}_ColorMatrix</datatype><precision>D</precision>"
                        "<colors>{0}</colors><spins>1</spins><typesize>{1}</typesize><datacount>4</datacount>"
                        "</scidacRecord>",
                        colours, 16 * colours * colours));
  write_xml(sink, "scidac-record-xml", Flags::kNone, "<info>gauge links</info>");
  // Version 1.0 knows only su3gauge.
  write_xml(sink, "ildg-format", Flags::kNone,
            fmt::format(R"(<ildgFormat xmlns="http://www.lqcd.org/ildg"><version>{}</version><field>su{}gauge</field>)"
                        "<precision>64</precision><lx>{}</lx><ly>{}</ly><lz>{}</lz><lt>{}</lt></ildgFormat>",
                        colours == 3 ? "1.0" : "1.2", colours, extents[0], extents[1], extents[2], extents[3]));
  write_text(sink, "ildg-data-lfn", Flags::kNone, "lfn://quarry");
}

void write_checksum(const ByteSink& sink, const SumPair& sums) {
  write_xml(sink, "scidac-checksum", Flags::kEndsMessage,
            fmt::format("<scidacChecksum><version>1.0</version><suma>{:08x}</suma><sumb>{:08x}</sumb></scidacChecksum>",
                        sums[0], sums[1]));
}

}  // namespace

void write_big_endian(std::span<const double> numbers, const ByteSink& sink) {
  std::vector<std::uint64_t> chunk;
  for (; !numbers.empty(); numbers = numbers.subspan(chunk.size())) {
    chunk.resize(std::min(kChunkNumbers, numbers.size()));
    std::ranges::transform(numbers.first(chunk.size()), chunk.begin(), [](double number) {
      return reordered(std::bit_cast<std::uint64_t>(number), std::endian::big);
    });
    sink(std::as_bytes(std::span(chunk)));
  }
}

struct IldgWriter::State {
  ByteSink sink;
  std::size_t site_numbers = 0;
  std::uint64_t numbers_left = 0;
  RotatedSums sums;
};

IldgWriter::IldgWriter(int colours, const std::array<int, 4>& extents, ByteSink sink) {
  const std::size_t site_numbers = 8 * colours * colours;
  state_ = std::make_unique<State>(
      State{std::move(sink), site_numbers, site_numbers, RotatedSums::of_site_crcs(site_numbers * sizeof(double))});
  State& state = *state_;
  for (const int extent : extents) state.numbers_left *= extent;
  write_descriptions(state.sink, colours, extents);
  state.sink(lime::record_header("ildg-binary-data", Flags::kNone, state.numbers_left * sizeof(double)));
}

IldgWriter::~IldgWriter() = default;

void IldgWriter::write(std::span<const double> links) {
  State& state = *state_;
  if (links.empty()) return;
  if (links.size() % state.site_numbers != 0 || links.size() > state.numbers_left) {
    throw std::invalid_argument("a write must give whole sites, and no more than are left");
  }
  if (!std::ranges::all_of(links, [](double number) { return std::isfinite(number); })) {
    throw std::domain_error("a link holds a number that is not finite, so the configuration is not stored");
  }
  write_big_endian(links, [&](std::span<const std::byte> bytes) {
    state.sums.add(bytes);
    state.sink(bytes);
  });
  state.numbers_left -= links.size();
  if (state.numbers_left == 0) write_checksum(state.sink, state.sums.sums());
}

}  // namespace quarry::formats

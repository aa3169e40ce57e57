// openQCD's format: SU(3) in little-endian doubles. After a header of 24 bytes come the odd sites, with z fastest,
// each with the eight links that touch it.
#include <algorithm>
#include <vector>

#include "kernels/formats/byte_order.h"
#include "kernels/formats/common_order.h"
#include "kernels/formats/link_writer.h"
#include "kernels/formats/scratch_file.h"
#include "kernels/formats/time_slices.h"

namespace quarry::formats {
namespace openqcd {
namespace {

using Extents = std::array<int, 4>;

constexpr std::endian kOrder = std::endian::little;
constexpr std::size_t kPlaquetteAt = 16;
constexpr std::size_t kHeaderBytes = 24;
constexpr std::size_t kLinkNumbers = 18;
constexpr std::size_t kLinkBytes = kLinkNumbers * sizeof(double);
constexpr double kPlaquetteTolerance = 1e-10;
/// Nothing but its extents marks such a file, so they must be plausible.
constexpr int kLargestExtent = 1 << 16;
/// The file's order of directions, as indices of x, y, z, t.
constexpr std::array kDirections = {3, 0, 1, 2};

std::size_t slice_links(const Extents& extents) { return std::size_t{4} * extents[0] * extents[1] * extents[2]; }

/// Calls visit(is_earlier, offset) for each link in the file's part for time t, in the file's order. `offset` counts
/// numbers in the common order, within the slice t or, if `is_earlier`, the one before it.
void for_each_link(const Extents& extents, int t, const auto& visit) {
  const auto offset = [&](const Extents& x, int mu) {
    return (((std::size_t{1} * x[2] * extents[1] + x[1]) * extents[0] + x[0]) * 4 + mu) * kLinkNumbers;
  };
  for (int x = 0; x < extents[0]; ++x) {
    for (int y = 0; y < extents[1]; ++y) {
      for (int z = (t + x + y + 1) % 2; z < extents[2]; z += 2) {
        for (const int mu : kDirections) {
          Extents site = {x, y, z, t};
          visit(false, offset(site, mu));
          site[mu] = (site[mu] + extents[mu] - 1) % extents[mu];
          visit(mu == 3, offset(site, mu));
        }
      }
    }
  }
}

/// Half of a slice's time links are stored with the next slice, so it holds two.
class Stream : public BlockStream {
 public:
  Stream(ByteSource& source, const Extents& extents)
      : source_(source), extents_(extents), current_(slice_links(extents) * kLinkNumbers), next_(current_.size()) {
    load_part(0);
  }

 private:
  std::span<const double> next_block() override {
    current_.swap(next_);
    load_part(++slices_begun_ % extents_[3]);
    return current_;
  }

  /// Begins the slice t in next_, and completes the one before it in current_.
  void load_part(int t) {
    const std::uint64_t part_bytes = slice_links(extents_) * kLinkBytes;
    std::uint64_t fetched = 0;
    std::span<const std::byte> bytes;
    for_each_link(extents_, t, [&](bool is_earlier, std::size_t offset) {
      if (bytes.empty()) {
        chunk_.resize(std::min<std::uint64_t>(kChunkBytes - kChunkBytes % kLinkBytes, part_bytes - fetched));
        source_.read(kHeaderBytes + t * part_bytes + fetched, chunk_);
        fetched += chunk_.size();
        bytes = chunk_;
      }
      double* link = &(is_earlier ? current_ : next_)[offset];
      for (std::size_t i = 0; i < kLinkNumbers; ++i) link[i] = load<double>(&bytes[i * sizeof(double)], kOrder);
      bytes = bytes.subspan(kLinkBytes);
    });
  }

  ByteSource& source_;
  Extents extents_;
  std::vector<double> current_;
  std::vector<double> next_;
  std::vector<std::byte> chunk_;
  int slices_begun_ = 0;
};

/// The header and the first part both need the last slice, so the parts wait in a scratch file.
class Writer : public LinkWriter {
 public:
  explicit Writer(const Output& output)
      : output_(output),
        parts_(output.scratch_folder),
        sums_(output.description),
        pairs_(output.description, [this](int t, auto slice, auto next) {
          sums_.add(slice, next);
          write_part((t + 1) % output_.description.extents[3], slice, next);
        }) {}

  void write(std::span<const double> links) override { pairs_.add(links); }

  void finish() override {
    std::array<std::byte, kHeaderBytes> header{};
    for (std::size_t i = 0; i < 4; ++i) store(output_.description.extents[kDirections[i]], &header[4 * i], kOrder);
    store(finite_mean(3 * sums_.means().plaquette), &header[kPlaquetteAt], kOrder);
    output_.sink(header);
    parts_.send_to(output_.sink);
  }

 private:
  void write_part(int t, std::span<const double> earlier, std::span<const double> slice) {
    parts_.seek(t * slice.size_bytes());
    std::vector<double> chunk;
    const auto flush = [&] {
      encode_numbers(chunk, 64, kOrder, [this](auto bytes) { parts_.write(bytes); });
      chunk.clear();
    };
    for_each_link(output_.description.extents, t, [&](bool is_earlier, std::size_t offset) {
      const double* link = &(is_earlier ? earlier : slice)[offset];
      chunk.insert(chunk.end(), link, link + kLinkNumbers);
      if (chunk.size() * sizeof(double) >= kChunkBytes / 16) flush();
    });
    flush();
  }

  Output output_;
  ScratchFile parts_;
  MeanSums sums_;
  SlicePairs pairs_;
};

Extents extents_in(std::string_view start) {
  Extents extents{};
  for (std::size_t i = 0; i < 4; ++i) extents[kDirections[i]] = load<std::int32_t>(&start[4 * i], kOrder);
  return extents;
}

bool recognises(std::string_view start) {
  const auto is_plausible = [](int extent) { return extent >= 2 && extent <= kLargestExtent && extent % 2 == 0; };
  return start.size() >= kHeaderBytes && std::ranges::all_of(extents_in(start), is_plausible);
}

Header read_header(ByteSource& source, std::string_view start, const Expectation& /*expectation*/) {
  const Extents extents = extents_in(start);
  const Description description{"openqcd", "SU(3)", 3, extents, 64};
  Body{description, kHeaderBytes, source.size() - kHeaderBytes, kOrder, 3}.check_length();
  // The header has the mean of Re tr, not of Re tr / 3.
  const StatedMeans means{load<double>(&start[kPlaquetteAt], kOrder) / 3, std::nullopt, kPlaquetteTolerance};
  return {description, means, false, [&source, extents] { return std::make_unique<Stream>(source, extents); }};
}

}  // namespace
}  // namespace openqcd

const Format kOpenQcd = {"openQCD", openqcd::recognises, openqcd::read_header};

std::unique_ptr<LinkWriter> openqcd_writer(const Output& output) { return std::make_unique<openqcd::Writer>(output); }

}  // namespace quarry::formats

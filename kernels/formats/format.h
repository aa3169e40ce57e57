// What a file format gives GaugeReader. A new one is a source file that defines a Format, and an entry in the
// list in gauge_reader.cpp.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>

#include "kernels/formats/gauge_reader.h"

namespace quarry::formats {

inline constexpr int kMostColours = 6;

/// What is wrong with a file. GaugeReader adds the file's name, and throws BadFile.
class Fault : public std::runtime_error {
 public:
  template <class... Arguments>
  explicit Fault(fmt::format_string<Arguments...> reason, Arguments&&... arguments)
      : std::runtime_error(fmt::format(reason, std::forward<Arguments>(arguments)...)) {}
};

class LinkStream {
 public:
  virtual ~LinkStream() = default;
  /// The next whole sites, in the common order. The checksums are verified before the last site is given.
  virtual void read(std::span<double> links) = 0;
};

/// A base for formats that are read in blocks of a size that they choose.
class BlockStream : public LinkStream {
 public:
  void read(std::span<double> links) final {
    while (!links.empty()) {
      if (unread_.empty()) unread_ = next_block();
      const std::size_t count = std::min(links.size(), unread_.size());
      std::ranges::copy(unread_.first(count), links.begin());
      links = links.subspan(count);
      unread_ = unread_.subspan(count);
    }
  }

 private:
  /// Returns links in the common order. They stay valid until the next call.
  virtual std::span<const double> next_block() = 0;

  std::span<const double> unread_;
};

/// The means of Re tr / N that a header states.
struct StatedMeans {
  std::optional<double> plaquette;
  std::optional<double> link_trace;
  double tolerance = 0;
};

/// Opens the links of some sites that follow each other. No checksum is verified.
using OpenPart = std::function<std::unique_ptr<LinkStream>(std::uint64_t first_site, std::uint64_t sites)>;

struct Header {
  Description description;
  StatedMeans means;
  bool has_checksum = false;
  /// It is not called if only the header is wanted.
  std::function<std::unique_ptr<LinkStream>()> open_links;
  /// It is empty if the file can be read only as a whole.
  OpenPart open_part{};
};

/// `start` holds the file's first kStartBytes, or all of a shorter file.
struct Format {
  static constexpr std::size_t kStartBytes = std::size_t{64} << 10;

  std::string_view name;
  bool (*recognises)(std::string_view start);
  /// Checks the header against the file's length.
  Header (*read_header)(ByteSource& source, std::string_view start, const Expectation& expectation);
};

extern const Format kMilc;
extern const Format kNersc;
extern const Format kIldg;
extern const Format kHdf5;
extern const Format kOpenQcd;

}  // namespace quarry::formats

// What a file format gives GaugeWriter. A new one is a function that makes a LinkWriter, and an entry in the list in
// gauge_writer.cpp.
#pragma once

#include <bit>
#include <cmath>

#include "kernels/formats/gauge_writer.h"
#include "kernels/formats/rotated_sums.h"

namespace quarry::formats {

/// Headers that must have a date get this one, so that equal links make equal files.
inline constexpr std::string_view kFixedDate = "Thu Jan  1 00:00:00 1970";

class LinkWriter {
 public:
  virtual ~LinkWriter() = default;
  /// The next whole sites, in the common order. The numbers are finite, and exact in the file's precision.
  virtual void write(std::span<const double> links) = 0;
  /// Call it after the last site.
  virtual void finish() = 0;
};

struct Output {
  /// GaugeWriter has checked that the format can hold it.
  Description description;
  ByteSink sink;
  std::filesystem::path scratch_folder;
};

/// The bytes before and after a file's links.
struct Frame {
  std::string head;
  std::string tail;
};

/// A format whose links are big-endian and in the common order, within a frame whose length they do not change.
struct Framing {
  RotatedSums (*sums)(std::size_t site_bytes);
  Frame (*frame)(const Description& description, const SumPair& sums);
};

extern const Framing kLimeFraming;
extern const Framing kMilcFraming;
/// Returns null for a format that has none.
const Framing* framing_of(std::string_view format);

/// Throws std::invalid_argument, with a reason for users, if the format cannot hold what is described.
void require_held(const Description& description);

/// Returns the numbers as they will be stored, which for 32 bits lie in `rounded`. Throws std::domain_error if one is
/// not finite.
std::span<const double> storable(std::span<const double> numbers, int bits, std::vector<double>& rounded);

/// Hands on the numbers as IEEE numbers of 32 or 64 bits.
void encode_numbers(std::span<const double> numbers, int bits, std::endian order, const ByteSink& sink);

/// Checks a mean before it goes into a header.
inline double finite_mean(double mean) {
  if (!std::isfinite(mean)) throw std::domain_error("the links are so large that their plaquette is not finite");
  return mean;
}

/// Writes both ILDG and SciDAC.
std::unique_ptr<LinkWriter> lime_writer(const Output& output);
std::unique_ptr<LinkWriter> nersc_writer(const Output& output);
std::unique_ptr<LinkWriter> milc_writer(const Output& output);
std::unique_ptr<LinkWriter> openqcd_writer(const Output& output);
std::unique_ptr<LinkWriter> hdf5_writer(const Output& output);

}  // namespace quarry::formats

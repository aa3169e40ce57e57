// What a file format gives GaugeWriter. A new one is a function that makes a LinkWriter, and an entry in the list in
// gauge_writer.cpp.
#pragma once

#include <bit>
#include <cmath>

#include "kernels/formats/gauge_writer.h"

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

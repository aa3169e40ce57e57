// What the fuzz targets and their short run among the tests share.
#pragma once

#include "kernels/formats/time_slices.h"
#include "tests/formats/sample_files.h"
#include "tests/formats/written_files.h"

namespace quarry::formats::samples {

inline constexpr std::array kSeedExtents = {2, 1, 1, 2};

/// The smallest files of a format, with up to three colours.
inline std::vector<std::string> seed_files(const std::string& format) {
  std::vector<std::string> files;
  for (const Description& kind : kinds_held(format, format == "openqcd" ? std::array{2, 2, 2, 2} : kSeedExtents)) {
    if (kind.colours <= 3) files.push_back(written_file(kind, random_numbers(kind)));
  }
  return files;
}

/// Does all that `quarry info` does. Whatever the bytes, the only way to fail is BadFile, which gives false.
/// The tests write random numbers, so links outside their group do not count as a fault.
inline bool is_accepted(const std::string& file, const Expectation& expectation = {}) {
  try {
    MemorySource source(file);
    GaugeReader reader(source, "input", expectation);
    MeanMeter meter(reader.description());
    reader.read_all([&](std::span<const double> links) { meter.add(links); });
    reader.verify(meter.means().plaquette, meter.means().link_trace);
    return true;
  } catch (const BadFile& fault) {
    return std::string_view(fault.what()).find("unitary") != std::string_view::npos;
  }
}

}  // namespace quarry::formats::samples

// Files that quarry's own writers make.
#pragma once

#include <algorithm>
#include <limits>
#include <random>
#include <string>
#include <vector>

#include "kernels/formats/gauge_writer.h"

namespace quarry::formats::samples {

inline std::string written_file(const Description& description, std::span<const double> links,
                                std::size_t slab_sites = std::numeric_limits<int>::max()) {
  std::string file;
  GaugeWriter writer(description, [&](std::span<const std::byte> bytes) {
    file.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  });
  while (!links.empty()) {
    const std::size_t count = std::min(links.size(), slab_sites * description.site_numbers());
    writer.write(links.first(count));
    links = links.subspan(count);
  }
  return file;
}

/// No format asks for unitary links.
inline std::vector<double> random_numbers(const Description& description, unsigned seed = 1) {
  std::mt19937_64 random(seed);
  std::vector<double> numbers(description.sites() * description.site_numbers());
  for (double& number : numbers) number = std::uniform_real_distribution(-1.0, 1.0)(random);
  return numbers;
}

/// Every group and precision that the format holds, as the manual states them.
inline std::vector<Description> kinds_held(const std::string& format, const std::array<int, 4>& extents) {
  std::vector<Description> kinds;
  for (const std::string prefix : {"SU(", "U("}) {
    for (int n = prefix == "U(" ? 1 : 2; n <= 6; ++n) {
      const std::string group = prefix + std::to_string(n) + ")";
      if ((format == "milc" || format == "openqcd") && group != "SU(3)") continue;
      if ((format == "nersc" || format == "scidac") && prefix == "U(") continue;
      if (format != "openqcd") kinds.push_back({format, group, n, extents, 32});
      if (format != "milc") kinds.push_back({format, group, n, extents, 64});
    }
  }
  return kinds;
}

inline const std::vector<std::string> kFormatNames = {"ildg", "scidac", "nersc", "milc", "openqcd", "hdf5"};

}  // namespace quarry::formats::samples

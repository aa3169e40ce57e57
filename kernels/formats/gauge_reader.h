// Reads MILC, NERSC, ILDG, SciDAC, HDF5 and openQCD configurations, told by their content, slab by slab.
//
// Links come in the common order, slowest first: t, z, y, x, direction, row, column, (re, im). They are
// widened to double, a missing last row is rebuilt, QUDA's boundary sign is undone, and nothing is reunitarised.
// Faults throw BadFile.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "kernels/formats/byte_source.h"
#include "kernels/formats/provenance.h"

namespace quarry::formats {

/// What a job says of its files. It fills in what a file does not say, and must not contradict the rest.
struct Expectation {
  /// Such as "SU(3)", which is also assumed where neither the job nor the file says.
  std::optional<std::string> group;
  std::optional<std::array<int, 4>> extents;
};

struct Description {
  /// "milc", "nersc", "ildg", "scidac", "hdf5" or "openqcd".
  std::string format;
  /// Such as "SU(3)" or "U(1)".
  std::string group;
  int colours = 0;
  std::array<int, 4> extents{};
  /// The bits of a stored real number: 32 or 64.
  int bits = 0;
  /// Only ILDG, SciDAC, NERSC and HDF5 files can hold a provenance.
  Provenance provenance{};

  [[nodiscard]] std::uint64_t sites() const {
    return std::uint64_t{1} * extents[0] * extents[1] * extents[2] * extents[3];
  }
  [[nodiscard]] std::size_t site_numbers() const { return std::size_t{8} * colours * colours; }
  bool operator==(const Description&) const = default;
};

class GaugeReader {
 public:
  /// Reads the header, and checks it against the file's length. `name` is for messages.
  GaugeReader(ByteSource& source, std::string name, const Expectation& expectation);
  ~GaugeReader();
  GaugeReader(const GaugeReader&) = delete;
  GaugeReader& operator=(const GaugeReader&) = delete;

  [[nodiscard]] const Description& description() const;

  /// The links of the next sites, 8 N^2 numbers for each. Reading the last site verifies the checksums.
  void read(std::span<double> links);

  /// Reads every site, a megabyte at a time.
  void read_all(const std::function<void(std::span<const double>)>& receive);

  /// Whether several readers can share the work, as they can where the links lie in the common order. Between them they
  /// must call read_part() on every site, and one more must skim() the whole file and verify() it.
  [[nodiscard]] bool has_parts() const;
  /// The links of sites that follow each other. It refuses at once a link that is not finite or outside its group.
  void read_part(std::uint64_t first_site, std::span<double> links);
  /// As read(), but it leaves the tests of single links to read_part().
  void skim(std::span<double> links);

  [[nodiscard]] bool has_checksum() const;
  /// Whether the header states a plaquette or a link trace.
  [[nodiscard]] bool states_means() const;
  /// Call it after the last site. It compares the header's plaquette and link trace with the periodic means of Re tr /
  /// N that were measured, and then refuses links that are outside their group. In that order, a damaged file is
  /// reported as damaged.
  void verify(double plaquette, double link_trace) const;
  /// Only refuses links that are outside their group.
  void verify_group() const;
  /// Whether the time links of the last slice are all 0, as with open boundaries. Call it after the last site.
  [[nodiscard]] bool is_open() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace quarry::formats

// Checks that a file's links lie in their group, as they are read.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "kernels/formats/gauge_reader.h"

namespace quarry::formats {

/// The time links of the last slice may all be 0, as with open boundaries. For SU(N) with odd N they may all have the
/// determinant -1, since QUDA can save the quarks' antiperiodic sign. The first of them decides.
class LinkInspector {
 public:
  explicit LinkInspector(const Description& description);

  /// Checks the four links of the site with this number, and undoes QUDA's sign.
  void inspect(std::span<double> links, std::uint64_t site);

  /// The site whose time link decides about the last slice. It must be inspected before the sites after it.
  [[nodiscard]] std::uint64_t first_of_last_slice() const { return first_of_last_slice_; }
  /// What is wrong with the first link that is outside its group.
  [[nodiscard]] const std::optional<std::string>& fault() const { return fault_; }
  [[nodiscard]] bool is_open() const { return edge_ == Edge::open; }
  /// What undoing the sign has added to the mean of Re tr U / N.
  [[nodiscard]] double change_of_link_trace() const;

 private:
  enum class Edge { periodic, open, negated };

  void inspect_edge(std::span<double> link, std::uint64_t site);
  void require_in_group(std::span<const double> link, std::uint64_t site);

  const Description& description_;
  bool is_special_;
  std::uint64_t first_of_last_slice_;
  Edge edge_ = Edge::periodic;
  double negated_traces_ = 0;
  std::optional<std::string> fault_;
};

/// Such as "[0, 1, 0, 7]".
std::string site_text(std::uint64_t site, const std::array<int, 4>& extents);

}  // namespace quarry::formats

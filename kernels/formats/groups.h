// The groups whose links a file may hold.
#pragma once

#include <fmt/format.h>

#include <optional>
#include <string>

#include "kernels/formats/format.h"

namespace quarry::formats {

struct FileGroup {
  int colours;
  bool is_special;

  [[nodiscard]] std::string name() const { return fmt::format("{}U({})", is_special ? "S" : "", colours); }
  [[nodiscard]] std::string ildg_field() const { return fmt::format("{}u{}gauge", is_special ? "s" : "", colours); }
};

/// The first group that matches; each SU(N) comes before U(N).
std::optional<FileGroup> find_group(const auto& matches) {
  for (int n = 1; n <= kMostColours; ++n) {
    if (n > 1 && matches(FileGroup{n, true})) return FileGroup{n, true};
    if (matches(FileGroup{n, false})) return FileGroup{n, false};
  }
  return std::nullopt;
}

inline std::optional<FileGroup> group_named(std::string_view name) {
  return find_group([&](const FileGroup& group) { return group.name() == name; });
}

/// Chooses the group of a file that gives N, but does not tell SU(N) from U(N).
inline FileGroup group_with_colours(std::int64_t colours, const Expectation& expectation) {
  const auto expected = group_named(expectation.group.value_or(""));
  if (expected && expected->colours == colours) return *expected;
  if (auto group = find_group([&](const FileGroup& g) { return g.colours == colours; })) return *group;
  throw Fault("links with {} colours are not supported; the limit is {}", colours, kMostColours);
}

}  // namespace quarry::formats

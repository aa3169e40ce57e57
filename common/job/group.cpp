#include "common/job/group.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <string_view>

#include "common/job/bad_input.h"

namespace quarry {
namespace {

constexpr std::array<std::string_view, 11> kGroups = {"SU(2)", "SU(3)", "SU(4)", "SU(5)", "SU(6)", "U(1)",
                                                      "U(2)",  "U(3)",  "U(4)",  "U(5)",  "U(6)"};

}  // namespace

std::string canonical_group(const std::string& text, const std::string& key) {
  std::string group;
  for (const unsigned char letter : text) {
    if (letter != ' ') group += static_cast<char>(std::toupper(letter));
  }
  if (std::ranges::count(kGroups, group) > 0) return group;
  throw BadInput(
      fmt::format("{} {:?} is not valid; the groups are SU(2) to SU(6) and U(1) to U(6)", key, text.substr(0, 200)),
      key);
}

}  // namespace quarry

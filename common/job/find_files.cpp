#include "common/job/find_files.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <utility>

#include "common/job/bad_input.h"

namespace quarry {
namespace {

namespace fs = std::filesystem;

/// Removes the leading digits from the text, and returns them without leading zeros.
std::string_view take_number(std::string_view& text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return digits.substr(std::min(digits.find_first_not_of('0'), digits.size()));
}

std::strong_ordering natural_order(std::string_view a, std::string_view b) {
  const auto is_digit = [](char letter) { return letter >= '0' && letter <= '9'; };
  while (!a.empty() && !b.empty()) {
    if (is_digit(a[0]) && is_digit(b[0])) {
      const std::string_view m = take_number(a);
      const std::string_view n = take_number(b);
      if (m != n) return std::pair(m.size(), m) <=> std::pair(n.size(), n);
    } else {
      if (a[0] != b[0]) return a <=> b;
      a.remove_prefix(1);
      b.remove_prefix(1);
    }
  }
  return a <=> b;
}

bool is_glob(const std::string& text) { return text.find_first_of("*?[") != std::string::npos; }

/// Adds what one part of a pattern names inside `parent`. As in a shell, a wildcard passes over hidden files.
void add_matches(const fs::path& folder, const fs::path& parent, const fs::path& part, std::vector<fs::path>& matches) {
  if (fs::exists(fs::symlink_status(folder / parent / part))) {
    matches.push_back(parent / part);
  } else if (is_glob(part) && fs::is_directory(folder / parent)) {
    for (const fs::directory_entry& entry : fs::directory_iterator(folder / parent)) {
      const fs::path name = entry.path().filename();
      if (fnmatch(part.c_str(), name.c_str(), FNM_PERIOD) == 0) matches.push_back(parent / name);
    }
  }
}

std::vector<std::string> expand(const fs::path& folder, const std::string& pattern) {
  std::vector<fs::path> matches = {{}};
  for (const fs::path& part : fs::path(pattern)) {
    for (const fs::path& parent : std::exchange(matches, {})) add_matches(folder, parent, part, matches);
  }
  std::erase_if(matches, [&](const fs::path& match) { return fs::is_directory(folder / match); });
  return {matches.begin(), matches.end()};
}

}  // namespace

bool natural_less(std::string_view a, std::string_view b) {
  const auto order = natural_order(a, b);
  return order == 0 ? a < b : order < 0;
}

std::vector<std::string> find_files(const fs::path& folder, const std::string& pattern, const std::string& key) {
  std::vector<std::string> names;
  try {
    if (fs::is_directory(folder / pattern)) {
      throw BadInput(
          fmt::format("{:?} is a directory; name its files, as in {:?}", pattern, (fs::path(pattern) / "*").string()),
          key);
    }
    if (fs::exists(folder / pattern)) return {pattern};
    // Treating ** as * would silently miss files.
    if (pattern.find("**") != std::string::npos) {
      throw BadInput(fmt::format("{:?} has **, which is not supported; write */ for each level", pattern), key);
    }
    names = expand(folder, pattern);
  } catch (const fs::filesystem_error& error) {
    throw BadInput(fmt::format("cannot look for {:?}: {}: {}", pattern, error.path1().string(), error.code().message()),
                   key);
  }
  if (names.empty()) {
    const std::string hint = fs::path(pattern).is_relative() ? "; paths are relative to " + folder.string() : "";
    throw BadInput(fmt::format("{} {:?}{}", is_glob(pattern) ? "no file matches" : "there is no file", pattern, hint),
                   key);
  }
  std::ranges::sort(names, natural_less);
  return names;
}

}  // namespace quarry

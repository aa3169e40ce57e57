#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace quarry {

/// Compares runs of digits as numbers, so conf.2 comes before conf.10. A tie, such as 7 and 07, is broken by the bytes.
bool natural_less(std::string_view a, std::string_view b);

/// The files that a path or glob names, in natural order, and relative to `folder` if the pattern is.
/// A part of the pattern that names an existing file is taken literally.
/// Throws BadInput, with `key`, if there are none.
std::vector<std::string> find_files(const std::filesystem::path& folder, const std::string& pattern,
                                    const std::string& key);

}  // namespace quarry

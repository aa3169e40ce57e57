#include "client/output/job_folder.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <regex>

#include "kernels/formats/gauge_writer.h"

namespace quarry::client {
namespace {

namespace fs = std::filesystem;

/// Maps different texts to different file names that are not hidden. Unsafe bytes become %XX, as in a URL.
std::string escaped_name(const std::string& text) {
  std::string name;
  for (const unsigned char letter : text) {
    const bool is_plain =
        std::isalnum(letter) != 0 || letter == '_' || (!name.empty() && (letter == '-' || letter == '.'));
    name += is_plain ? std::string(1, static_cast<char>(letter)) : fmt::format("%{:02X}", letter);
  }
  return name;
}

/// Seven digits hold every index, so extending a job renames nothing.
std::string sortable_name(const v1::ConfigurationResult& configuration, int streams, const std::string& extension) {
  return fmt::format("s{:0{}}_{:07}.{}", configuration.stream(), std::to_string(streams - 1).size(),
                     configuration.index(), escaped_name(extension));
}

/// Propagators count too, since they have the extension of HDF5 gauge files.
bool is_saved_name(const fs::path& file) {
  static const std::regex kStem(R"(s\d+_\d{7})");
  const auto has_extension = [&](const formats::WritableFormat& format) {
    return file.extension() == fmt::format(".{}", format.extension);
  };
  return std::regex_match(file.stem().string(), kStem) &&
         std::ranges::any_of(formats::writable_formats(), has_extension);
}

}  // namespace

JobFolder JobFolder::row(std::size_t place) const { return JobFolder(path_ / fmt::format("row{:03}", place)); }

fs::path JobFolder::configuration_file(const v1::ConfigurationResult& configuration, int streams) const {
  return path_ / kConfigurationsName / sortable_name(configuration, streams, "ildg");
}

fs::path JobFolder::saved_file(const v1::ConfigurationResult& configuration, int streams, int step, int file) const {
  constexpr std::size_t kLongestName = 200;
  const v1::StepResult& result = configuration.steps(step);
  std::string folder = escaped_name(result.name());
  if (folder.size() > kLongestName) folder = fmt::format("{}~{}", folder.substr(0, kLongestName), step);
  return path_ / kSavedName / folder / sortable_name(configuration, streams, result.files(file).extension());
}

std::vector<fs::path> JobFolder::saved_files() const {
  std::vector<fs::path> files;
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(path_ / kSavedName, absent)) {
    const bool is_of_step = entry.path().parent_path().parent_path() == path_ / kSavedName;
    if (is_of_step && is_saved_name(entry)) files.push_back(entry);
  }
  return files;
}

}  // namespace quarry::client

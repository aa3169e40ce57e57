#include "common/job_file/syntax.h"

#include <boost/algorithm/string.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <regex>
#include <vector>

#include "common/job/bad_input.h"

namespace quarry {
namespace {

/// std::regex recurses once for each letter that it matches.
constexpr std::size_t kLongestWord = 100;

struct ForeignInput {
  const char* program;
  /// The start of a line that no job file has, in lower case.
  const char* line;
};

constexpr std::array kForeignInputs{
    ForeignInput{"MILC", R"((prompt|nx|nt|iseed)\s+[0-9]+\s*$)"},
    ForeignInput{"Chroma", R"(<(chroma|params|inlinemeasurements|purgaug)\b)"},
    ForeignInput{"Grid", R"(<grid\b)"},
    ForeignInput{"openQCD", R"(\[(run name|lattice parameters|boundary conditions|random number generator)\])"},
    ForeignInput{"tmLQCD", R"((beginmonomial|beginoperator|nrxprocs)\b)"},
    ForeignInput{"another program", R"(<\?xml\b|&[a-z_]+\s*$)"}};

std::vector<std::string> lines_of(std::string_view text) {
  std::vector<std::string> lines;
  return boost::split(lines, text, boost::is_any_of("\n"));
}

std::string whole_real(const std::string& word) {
  static const std::regex kReal(R"(([+-]?)([0-9]*)\.([0-9]*)([eE][+-]?[0-9]+)?)");
  std::smatch parts;
  if (word.size() > kLongestWord || !std::regex_match(word, parts, kReal)) return word;
  if (parts.length(2) == 0 && parts.length(3) == 0) return word;
  const auto digits = [&](int part) { return parts.length(part) == 0 ? "0" : parts.str(part); };
  return fmt::format("{}{}.{}{}", parts.str(1), digits(2), digits(3), parts.str(4));
}

}  // namespace

std::string with_whole_reals(std::string_view text) {
  std::string whole;
  while (!text.empty() && text[0] != '#') {
    const bool is_quoted = text[0] == '"' || text[0] == '\'';
    const std::size_t end = is_quoted ? std::min(text.find(text[0], 1), text.size() - 1) + 1
                                      : std::clamp<std::size_t>(text.find_first_of(" \t\r=,[]{}\"'#"), 1, text.size());
    const bool is_mark = std::string_view(" \t\r=,[]{}").find(text[0]) != std::string_view::npos;
    whole += whole_real(std::string(text.substr(0, is_mark ? 1 : end)));
    text.remove_prefix(is_mark ? 1 : end);
  }
  return whole.append(text);
}

bool may_be_job(std::string_view text) {
  return text.find("generate") != std::string_view::npos || text.find("input") != std::string_view::npos ||
         text.find("step]") != std::string_view::npos;
}

std::string syntax_advice(std::string_view text, const toml::parse_error& error) {
  // The end of the line is the control character that toml++ then complains of.
  if (error.description().find("string: unescaped control") != std::string_view::npos) {
    return "; is a closing quote missing?";
  }
  if (!may_be_job(text)) return kToMigrating;
  const std::vector<std::string> lines = lines_of(text);
  if (error.source().begin.line - 1 >= lines.size()) return {};
  const std::string line = boost::trim_copy(lines[error.source().begin.line - 1]);
  const std::string cured = with_whole_reals(line);
  if (cured == line) return {};
  constexpr std::size_t kLongestShown = 200;
  return "; a number needs a digit on each side of its point, so write " +
         (cured.size() <= kLongestShown ? cured : "0.05 for .05, and 1.0e-8 for 1.e-8");
}

void refuse_foreign_input(std::string_view text, const std::string& file) {
  constexpr std::size_t kBytesLookedAt = 16 << 10;
  std::vector<std::string> lines = lines_of(text.substr(0, kBytesLookedAt));
  for (std::string& line : lines) line = boost::to_lower_copy(boost::trim_copy(line).substr(0, kLongestWord));
  const char* found = nullptr;
  for (const auto& [program, start] : kForeignInputs) {
    const std::regex pattern(start);
    const auto matches = [&](const std::string& line) {
      return std::regex_search(line, pattern, std::regex_constants::match_continuous);
    };
    if (found == nullptr && std::ranges::any_of(lines, matches)) found = program;
  }
  if (found == nullptr) return;
  throw BadInput(fmt::format("{}: this looks like an input file of {}, but a job is written in TOML{}", file, found,
                             kToMigrating));
}

}  // namespace quarry

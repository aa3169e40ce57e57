#include "common/job_file/hints.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>

#include "common/job/spelling.h"
#include "quarry/v1/job.pb.h"

namespace quarry {
namespace {

using google::protobuf::Descriptor;

/// A message repeats at most this many bytes of what the user typed.
constexpr std::size_t kLongestName = 64;

/// The Levenshtein distance, computed one row at a time.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replaced, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

/// Returns the name of which `typed` is most likely a misspelling, if any is close.
std::optional<std::string> nearest(std::string_view typed, const std::vector<std::string>& names) {
  const std::string word = normalised(typed);
  std::optional<std::string> best;
  std::size_t least = std::min(word.size(), word.size() / 4 + 2);
  for (const std::string& name : names) {
    if (const std::size_t distance = edit_distance(word, name); distance < least) {
      least = distance;
      best = name;
    }
  }
  return best;
}

/// Adds the tables at and below `type` that have the key.
void find_homes(const std::string& name, const Descriptor& type, const std::string& table,
                std::vector<std::string>& homes) {
  for (int i = 0; i < type.field_count(); ++i) {
    const auto& field = *type.field(i);
    const bool is_kind = field.containing_oneof() != nullptr;
    if (field.name() == name && !is_kind) homes.push_back(table);
    if (field.message_type() == nullptr) continue;
    const std::string inner =
        is_kind ? fmt::format("a step of kind {}", field.name()) : fmt::format("[{}]", field.name());
    find_homes(name, *field.message_type(), inner, homes);
  }
}

}  // namespace

std::string unknown_key(const std::string& name, const std::vector<const Descriptor*>& types,
                        const std::string& table) {
  std::vector<std::string> keys;
  for (const Descriptor* type : types) {
    if (type == v1::Job::descriptor()) keys.emplace_back("scan");
    for (int i = 0; i < type->field_count(); ++i) {
      const auto& field = *type->field(i);
      const std::string key(field.containing_oneof() != nullptr ? field.containing_oneof()->name() : field.name());
      if (std::ranges::count(keys, key) == 0) keys.push_back(key);
    }
  }
  const std::string shown = name.substr(0, kLongestName);
  const std::string fault = fmt::format("unknown key {:?} in {}", shown, table);
  std::vector<std::string> homes;
  find_homes(name, *v1::Job::descriptor(), "the job's top level", homes);
  if (!homes.empty()) return fmt::format("{}; it belongs in {}", fault, fmt::join(homes, " or "));
  if (const auto meant = nearest(shown, keys)) return fmt::format("{}; did you mean {:?}?", fault, *meant);
  return fmt::format("{}; the keys there are {}", fault, fmt::join(keys, ", "));
}

std::string unknown_choice(const std::string& key, const std::string& typed, const std::vector<std::string>& choices) {
  const std::string shown = typed.substr(0, kLongestName);
  const std::string all = fmt::format("the choices are {}", fmt::join(choices, ", "));
  const auto meant = nearest(shown, choices);
  return fmt::format("unknown {} {:?}; {}", key, shown, meant ? fmt::format("did you mean {:?}?", *meant) : all);
}

}  // namespace quarry

#include "kernels/formats/provenance.h"

#include <algorithm>
#include <cctype>

#include "kernels/formats/text.h"

namespace quarry::formats {
namespace {

/// Chroma reads NERSC lines of less than 128 bytes.
constexpr std::size_t kLongestWord = 50;
constexpr std::size_t kMostKeys = 2000;

bool is_plain_word(std::string_view word) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || std::string_view("_.,+-").find(static_cast<char>(letter)) != std::string::npos;
  };
  return !word.empty() && word.size() <= kLongestWord && std::ranges::all_of(word, is_plain);
}

}  // namespace

std::string provenance_text(const Provenance& provenance, std::string_view prefix) {
  std::string text;
  for (const auto& [key, value] : provenance) text += fmt::format("{}{} = {}\n", prefix, key, value);
  return text;
}

Provenance parse_provenance(std::string_view text, std::string_view prefix) {
  Provenance provenance;
  while (!text.empty() && provenance.size() < kMostKeys) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    const std::size_t equals = line.find('=');
    if (!line.starts_with(prefix) || equals == std::string_view::npos) continue;
    const std::string_view key = trimmed(line.substr(prefix.size(), equals - prefix.size()));
    const std::string_view value = trimmed(line.substr(equals + 1));
    if (is_plain_word(key) && is_plain_word(value)) provenance.emplace(key, value);
  }
  return provenance;
}

void note_foreign_update(Provenance& provenance, std::string_view text) {
  text = trimmed(text);
  std::uint64_t update = 0;
  std::from_chars(text.data(), text.data() + text.size(), update);
  if (update > 0) provenance.emplace("update", std::to_string(update));
}

}  // namespace quarry::formats

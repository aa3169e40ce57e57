#include "common/rpc/credentials.h"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <sstream>

#include "common/job/bad_input.h"

namespace quarry {
namespace {

std::string read_small_file(const std::filesystem::path& file, std::string_view what, std::size_t limit) {
  std::ifstream stream(file, std::ios::binary);
  std::string text(limit + 1, '\0');
  stream.read(text.data(), static_cast<std::streamsize>(text.size()));
  if (!stream.is_open() || stream.bad()) {
    throw BadInput(fmt::format("{}: cannot read the {}: {}", file.string(), what, std::strerror(errno)));
  }
  text.resize(stream.gcount());
  if (text.size() > limit) throw BadInput(fmt::format("{}: too large to be a {}", file.string(), what));
  return text;
}

}  // namespace

std::string read_token(const std::filesystem::path& file) {
  if (file.empty()) throw BadInput("a coordinator needs a token; give --token-file or set QUARRY_TOKEN_FILE");
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  std::string text = read_small_file(file, "token file", 4096);
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());

  std::istringstream words(text);
  std::string token;
  std::string more;
  words >> token >> more;
  if (token.empty() || !more.empty() || !std::ranges::all_of(token, [](char c) { return c > ' ' && c <= '~'; })) {
    throw BadInput(fmt::format("{}: a token file holds one word of ASCII, as \"token\" in the coordinator's state does",
                               file.string()));
  }
  return token;
}

std::string read_pem(const std::filesystem::path& file, const std::string& block) {
  std::string text = read_small_file(file, "PEM file", std::size_t{4} << 20);
  if (text.find(block + "-----") == std::string::npos) {
    throw BadInput(fmt::format("{}: holds no {} in PEM form", file.string(), block));
  }
  return text;
}

}  // namespace quarry

// The files that hold tokens, certificates and keys. Each function throws BadInput.
#pragma once

#include <filesystem>
#include <string>

namespace quarry {

/// The file's one word, without the white space around it.
std::string read_token(const std::filesystem::path& file);

/// The whole of a PEM file, which must hold a block such as "CERTIFICATE" or "PRIVATE KEY".
std::string read_pem(const std::filesystem::path& file, const std::string& block);

}  // namespace quarry

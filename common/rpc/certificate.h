#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace quarry {

/// Writes cert.pem and key.pem into the folder, in place of any that are there. The certificate is its own authority,
/// and holds for the hosts, which are names or IP addresses. Throws BadInput.
void make_certificate(const std::vector<std::string>& hosts, int days, const std::filesystem::path& folder);

}  // namespace quarry

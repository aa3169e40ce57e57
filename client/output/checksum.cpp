#include "client/output/checksum.h"

#include <fstream>
#include <stdexcept>

#include "common/rpc/sha256.h"

namespace quarry::client {
namespace {

constexpr std::string_view kChecksumLabel = "quarry results, SHA-256 from byte 512 on: ";

std::string checksum_line(const std::filesystem::path& file) {
  Sha256 hash;
  hash.add_file(file, kUserBlockBytes);
  return std::string(kChecksumLabel) + hash.finish() + '\n';
}

}  // namespace

void write_checksum(const std::filesystem::path& file) {
  std::fstream stream(file, std::ios::binary | std::ios::in | std::ios::out);
  if (!(stream << checksum_line(file) << std::flush)) throw std::runtime_error("its checksum cannot be written");
}

bool verify_checksum(const std::filesystem::path& file) {
  std::string block(kUserBlockBytes, 0);
  std::ifstream(file, std::ios::binary).read(block.data(), std::ssize(block));
  if (!block.starts_with(kChecksumLabel)) return false;
  if (block.starts_with(checksum_line(file))) return true;
  throw std::runtime_error(
      "its checksum is wrong, so it is truncated, damaged or edited; the job's \"quarry run\" or \"quarry fetch\" "
      "writes it again");
}

}  // namespace quarry::client

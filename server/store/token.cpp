#include "server/store/token.h"

#include <openssl/crypto.h>

#include "common/rpc/credentials.h"
#include "common/rpc/sha256.h"
#include "common/system/atomic_file.h"

namespace quarry::server {

Token::Token(const std::filesystem::path& file) {
  namespace fs = std::filesystem;
  if (!fs::exists(file)) {
    AtomicFile created(file, {.permissions = fs::perms::owner_read | fs::perms::owner_write});
    created.write(random_hex(32) + "\n");
    created.commit();
  }
  digest_ = sha256_of("Bearer " + read_token(file));
}

bool Token::admits(std::string_view authorization) const {
  return CRYPTO_memcmp(sha256_of(authorization).data(), digest_.data(), digest_.size()) == 0;
}

}  // namespace quarry::server

#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "server/scheduler/state/caller.h"
#include "server/store/reserve.h"
#include "server/store/store.h"

namespace quarry::server {

/// The tokens that the administrator has created, with a cache of their holders.
class TokenRegistry {
 public:
  TokenRegistry(Store& store, Reserve& reserve) : store_(store), reserve_(reserve) {}

  /// Returns the token with its secret, of which only the SHA-256 digest is stored.
  v1::Token create(v1::Token token);
  v1::ListTokensResponse list();
  v1::Token revoke(const std::string& name);

  /// Looks in the cache alone. Every call is authenticated, so this has a mutex of its own and does not need the
  /// coordinator's.
  std::optional<Caller> cached_holder(const std::string& digest);
  /// Looks in the store, and caches what it finds.
  std::optional<Caller> load_holder(const std::string& digest);

 private:
  Store& store_;
  Reserve& reserve_;

  std::mutex holders_mutex_;
  /// The key is the digest of the token's secret.
  std::map<std::string, Caller> holders_;
};

}  // namespace quarry::server

#include "server/scheduler/admin/token_registry.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <ctime>
#include <utility>

#include "common/rpc/sha256.h"
#include "server/refusal.h"

namespace quarry::server {
namespace {

bool is_token_name(const std::string& name) {
  return !name.empty() && name.size() <= 64 && std::ranges::all_of(name, [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("._-@").find(static_cast<char>(letter)) != std::string_view::npos;
  });
}

}  // namespace

v1::Token TokenRegistry::create(v1::Token token) {
  if (!is_token_name(token.name())) {
    throw Refusal(Code::kInvalidArgument, "a token's name has 1 to 64 ASCII letters, digits, or any of . _ - @");
  }
  if (token.role() == v1::Token::ROLE_UNSPECIFIED || !v1::Token::Role_IsValid(token.role())) {
    throw Refusal(Code::kInvalidArgument, "a token's role is reader, user, worker or admin");
  }
  if (token.name() == Caller{}.name || std::ranges::count(store_.tokens(), token.name(), &v1::Token::name) > 0) {
    throw Refusal(Code::kAlreadyExists, fmt::format("a token is named {} already", token.name()));
  }
  token.set_created(std::time(nullptr));
  token.set_secret(random_hex(32));
  store_.transaction([&] { store_.add_token(token, sha256_of(token.secret())); });
  spdlog::info("token {} is created", token.name());
  return token;
}

v1::ListTokensResponse TokenRegistry::list() {
  v1::ListTokensResponse response;
  for (v1::Token& token : store_.tokens()) *response.add_tokens() = std::move(token);
  return response;
}

v1::Token TokenRegistry::revoke(const std::string& name) {
  if (name == Caller{}.name) {
    throw Refusal(Code::kInvalidArgument,
                  "to change the token admin, delete the state's token file and restart the server");
  }
  const std::vector<v1::Token> all = store_.tokens();
  const auto found = std::ranges::find(all, name, &v1::Token::name);
  if (found == all.end()) throw Refusal(Code::kNotFound, fmt::format("there is no token {:?}", name));
  reserve_.lend_to([&] { store_.transaction([&] { store_.delete_token(name); }); });
  const std::lock_guard lock(holders_mutex_);
  holders_.clear();
  spdlog::info("token {} is revoked", name);
  return *found;
}

std::optional<Caller> TokenRegistry::cached_holder(const std::string& digest) {
  const std::lock_guard lock(holders_mutex_);
  const auto found = holders_.find(digest);
  return found == holders_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<Caller> TokenRegistry::load_holder(const std::string& digest) {
  const std::optional<v1::Token> token = store_.token_with_digest(digest);
  if (!token) return std::nullopt;
  const std::lock_guard lock(holders_mutex_);
  return holders_[digest] = {token->name(), token->role()};
}

}  // namespace quarry::server

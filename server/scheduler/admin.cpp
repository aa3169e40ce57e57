// Tokens, garbage, snapshots and counts.
#include <boost/scope_exit.hpp>
#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <ctime>
#include <utility>

#include "server/refusal.h"
#include "server/scheduler/coordinator.h"

namespace quarry::server {
namespace {

bool is_token_name(const std::string& name) {
  return !name.empty() && name.size() <= 64 && std::ranges::all_of(name, [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("._-@").find(static_cast<char>(letter)) != std::string_view::npos;
  });
}

}  // namespace

v1::Token Coordinator::create_token(v1::Token token) {
  if (!is_token_name(token.name())) {
    throw Refusal(Code::kInvalidArgument, "a token's name has 1 to 64 ASCII letters, digits, or any of . _ - @");
  }
  if (token.role() == v1::Token::ROLE_UNSPECIFIED || !v1::Token::Role_IsValid(token.role())) {
    throw Refusal(Code::kInvalidArgument, "a token's role is reader, user, worker or admin");
  }
  const Lock lock(mutex_);
  if (token.name() == Caller{}.name || std::ranges::count(store_.tokens(), token.name(), &v1::Token::name) > 0) {
    throw Refusal(Code::kAlreadyExists, fmt::format("a token is named {} already", token.name()));
  }
  token.set_created(std::time(nullptr));
  token.set_secret(random_hex(32));
  store_.transaction([&] { store_.add_token(token, sha256_of(token.secret())); });
  spdlog::info("token {} is created", token.name());
  return token;
}

v1::ListTokensResponse Coordinator::list_tokens() {
  const Lock lock(mutex_);
  v1::ListTokensResponse response;
  for (v1::Token& token : store_.tokens()) *response.add_tokens() = std::move(token);
  return response;
}

v1::Token Coordinator::revoke_token(const std::string& name) {
  if (name == Caller{}.name) {
    throw Refusal(Code::kInvalidArgument,
                  "to change the token admin, delete the state's token file and restart the server");
  }
  const Lock lock(mutex_);
  const std::vector<v1::Token> all = store_.tokens();
  const auto found = std::ranges::find(all, name, &v1::Token::name);
  if (found == all.end()) throw Refusal(Code::kNotFound, fmt::format("there is no token {:?}", name));
  blobs_.reserve().lend_to([&] { store_.transaction([&] { store_.delete_token(name); }); });
  const Lock holders(holders_mutex_);
  holders_.clear();
  spdlog::info("token {} is revoked", name);
  return *found;
}

std::optional<Caller> Coordinator::holder_of(std::string_view secret) {
  const std::string digest = sha256_of(secret);
  {
    const Lock lock(holders_mutex_);
    if (const auto known = holders_.find(digest); known != holders_.end()) return known->second;
  }
  const Lock lock = lock_for_worker();
  const std::optional<v1::Token> token = store_.token_with_digest(digest);
  if (!token) return std::nullopt;
  const Lock holders(holders_mutex_);
  return holders_[digest] = {token->name(), token->role()};
}

v1::CollectGarbageResponse Coordinator::collect_garbage() {
  bool is_full = false;
  if (const Lock lock(mutex_); !disk_failure().empty()) {
    // A day is too long to wait then. Only what a pool has sent since its last commit can still be claimed.
    is_full = true;
    Time oldest = clock_();
    for (const auto& [task, lease] : leases_) oldest = std::min(oldest, lease.committed);
    blobs_.forget_old_uploads(oldest);
    blobs_.forget_pins();
  }
  BlobStore::Freed freed = blobs_.remove_leftovers(is_full);
  for (const std::string& blob : blobs_.names()) {
    const Lock lock(mutex_);
    if (store_.is_named(blob) || !blobs_.has(blob) || (has_unknown_uploads() && blobs_.is_recent(blob))) continue;
    store_.sync();
    const std::uint64_t bytes = blobs_.size(blob);
    if (blobs_.remove(blob)) freed = {freed.files + 1, freed.bytes + bytes};
  }
  v1::CollectGarbageResponse response;
  response.set_files(freed.files);
  response.set_bytes(freed.bytes);
  return response;
}

v1::SnapshotResponse Coordinator::snapshot() {
  const std::filesystem::path copy = blobs_.scratch_file();
  const std::filesystem::path list = blobs_.scratch_file();
  const auto remove_both = [&] {
    std::filesystem::remove(copy);
    std::filesystem::remove(list);
  };
  BOOST_SCOPE_EXIT_ALL(&) { remove_both(); };
  {
    const Lock lock(mutex_);
    blobs_.reserve().lend_to([&] {
      remove_both();
      if (blobs_.reserve().is_lent()) {
        for (const std::string& earlier : std::exchange(snapshots_, {})) blobs_.discard(earlier);
      }
      store_.copy_to(copy);
      std::string lines;
      for (const std::string& blob : store_.named_blobs()) {
        if (Collections::is_theirs(blob)) continue;
        blobs_.pin(blob);
        lines += blob + "\n";
      }
      BlobStore::write_scratch_file(list, lines);
    });
    // Nobody could be heard meanwhile.
    for (auto& [task, lease] : leases_) lease.heard = clock_();
  }
  v1::SnapshotResponse response;
  response.set_database(blobs_.adopt(copy));
  response.set_blob_list(blobs_.adopt(list));
  const Lock lock(mutex_);
  std::erase(snapshots_, response.database());
  snapshots_.push_back(response.database());
  // A backup takes its copy first, so only backups that start together need more than one.
  constexpr std::size_t kSnapshotsKept = 3;
  for (; snapshots_.size() > kSnapshotsKept; snapshots_.pop_front()) blobs_.discard(snapshots_.front());
  return response;
}

void Coordinator::keep_reserve() {
  constexpr std::uint64_t kLeastBytes = 16 << 20;
  const Lock lock(mutex_);
  // A copy of the database, and a log that may come to hold all its pages.
  if (!blobs_.reserve().keep(kLeastBytes + 2 * store_.bytes())) last_full_disk_ = clock_();
}

void Coordinator::note_full_disk() {
  const Lock lock(mutex_);
  if (disk_failure().empty()) spdlog::error("the disk of the state is full");
  last_full_disk_ = clock_();
  status_changed_.notify_all();
}

std::string Coordinator::disk_failure() const {
  // Workers try again several times a second, and the reserve is looked after ten times in a lease.
  const Seconds memory = std::max(Seconds(2), timing_.lease / 5);
  if (!last_full_disk_ || clock_() - *last_full_disk_ > memory) return {};
  return "the coordinator's disk is full, and work waits until there is room";
}

Census Coordinator::census() {
  const Lock lock(mutex_);
  Census counts{.tasks = store_.count_tasks(),
                .busy_pools = std::ssize(leases_),
                .watchers = watchers_,
                .commits = commits_,
                .lost_leases = lost_leases_};
  counts.idle_pools = std::ranges::count_if(pools_, [](const auto& entry) { return entry.second.waiting_call != 0; });
  return counts;
}

}  // namespace quarry::server

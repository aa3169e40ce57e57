#include "server/store/store.h"

namespace quarry::server {
namespace {

v1::Token token_in(const Database::Rows& row) {
  v1::Token token;
  token.set_name(row.text(0));
  token.set_role(static_cast<v1::Token::Role>(row.integer(1)));
  token.set_created(row.integer(2));
  return token;
}

}  // namespace

void Store::add_token(const v1::Token& token, const std::string& digest) {
  database_.run("INSERT INTO tokens VALUES (?, ?, ?, ?)", token.name(), token.role(), token.created(), digest);
}

std::optional<v1::Token> Store::token_with_digest(const std::string& digest) {
  auto rows = database_.query("SELECT name, role, created FROM tokens WHERE digest = ?", digest);
  return rows.next() ? std::optional(token_in(rows)) : std::nullopt;
}

std::vector<v1::Token> Store::tokens() {
  std::vector<v1::Token> all;
  auto rows = database_.query("SELECT name, role, created FROM tokens ORDER BY name");
  while (rows.next()) all.push_back(token_in(rows));
  return all;
}

void Store::delete_token(const std::string& name) { database_.run("DELETE FROM tokens WHERE name = ?", name); }

bool Store::refers_to(const std::string& blob) {
  return database_.run(
      "SELECT 1 FROM results WHERE blob = ?1 UNION ALL SELECT 1 FROM files WHERE blob = ?1 "
      "UNION ALL SELECT 1 FROM saved_files WHERE blob = ?1 UNION ALL SELECT 1 FROM tasks WHERE checkpoint_blob = ?1 "
      "UNION ALL SELECT 1 FROM tasks WHERE spare_blob = ?1 AND spare_blob != '' "
      "UNION ALL SELECT 1 FROM tasks WHERE work_blob = ?1 AND work_blob != ''",
      blob);
}

std::vector<std::string> Store::referenced_blobs() {
  std::vector<std::string> blobs;
  auto rows = database_.query(
      "SELECT blob FROM results UNION SELECT blob FROM files UNION SELECT blob FROM saved_files "
      "UNION SELECT checkpoint_blob FROM tasks UNION SELECT spare_blob FROM tasks UNION SELECT work_blob FROM tasks "
      "EXCEPT SELECT ''");
  while (rows.next()) blobs.push_back(rows.text(0));
  return blobs;
}

std::uint64_t Store::bytes() {
  auto rows = database_.query("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size");
  return rows.next() ? rows.integer(0) : 0;
}

void Store::copy_to(const std::filesystem::path& file) {
  database_.run("VACUUM INTO ?", std::filesystem::absolute(file).string());
  // The original goes on giving out attempts and task numbers, so those of the copy jump far ahead.
  Store copy(file);
  copy.transaction([&] {
    copy.database_.run("UPDATE tasks SET attempt = attempt + 1000000, state = iif(state = ?, ?, state)",
                       TaskState::kLeased, TaskState::kQueued);
    copy.database_.run("UPDATE sqlite_sequence SET seq = seq + 1000000000 WHERE name = 'tasks'");
  });
}

}  // namespace quarry::server

#include "server/store/database.h"

#include <fmt/format.h>
#include <google/protobuf/message_lite.h>
#include <sqlite3.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "common/job/bad_input.h"
#include "server/refusal.h"

namespace quarry::server {
namespace {

// This is long enough for a coordinator that has just been told to stop to release its lock.
constexpr int kLockWaitMilliseconds = 2000;
constexpr const char* kNoLocks =
    "its file system has no locks, which the state needs; choose a folder on another, or mount it with flock";

int checked(int extended_status) {
  const int status = extended_status & 0xff;
  if (status == SQLITE_OK || status == SQLITE_ROW || status == SQLITE_DONE) return status;
  if (status == SQLITE_FULL) throw DiskFull();
  constexpr std::array kLockFaults{SQLITE_IOERR_LOCK, SQLITE_IOERR_RDLOCK, SQLITE_IOERR_UNLOCK,
                                   SQLITE_IOERR_CHECKRESERVEDLOCK};
  if (std::ranges::count(kLockFaults, extended_status) > 0) throw std::runtime_error(kNoLocks);
  // An exceeded quota is reported as a plain write error.
  if (extended_status == SQLITE_IOERR_WRITE) throw DiskFull("the coordinator cannot write to its disk; is it full?");
  // SQLite takes the ENOLCK of a file system without locks for a lock that another holds.
  if (status == SQLITE_BUSY && errno == ENOLCK) throw std::runtime_error(kNoLocks);
  if (status == SQLITE_BUSY) throw std::runtime_error("another quarry-server uses this state; stop it first");
  throw std::runtime_error(fmt::format("SQLite: {}", sqlite3_errstr(status)));
}

}  // namespace

Database::Rows::Rows(sqlite3_stmt* statement) : statement_(statement, sqlite3_reset) {}

bool Database::Rows::next() { return checked(sqlite3_step(statement_.get())) == SQLITE_ROW; }

std::int64_t Database::Rows::integer(int column) const { return sqlite3_column_int64(statement_.get(), column); }

std::string Database::Rows::text(int column) const {
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement_.get(), column));
  return {bytes, bytes + sqlite3_column_bytes(statement_.get(), column)};
}

void Database::Rows::parse(int column, google::protobuf::MessageLite& message) const {
  if (!message.ParseFromString(text(column))) {
    throw Refusal(Code::kDataLoss, fmt::format("the coordinator's state holds a damaged {}", message.GetTypeName()));
  }
}

void Database::Rows::bind_integer(int place, std::int64_t value) {
  checked(sqlite3_bind_int64(statement_.get(), place, value));
}

void Database::Rows::bind(int place, std::string_view text) {
  checked(sqlite3_bind_text64(statement_.get(), place, text.data(), text.size(), SQLITE_TRANSIENT, SQLITE_UTF8));
}

void Database::Rows::bind(int place, const google::protobuf::MessageLite& message) {
  const std::string bytes = message.SerializeAsString();
  checked(sqlite3_bind_blob64(statement_.get(), place, bytes.data(), bytes.size(), SQLITE_TRANSIENT));
}

Database::Database(const std::filesystem::path& file, std::span<const char* const> migrations,
                   std::size_t first_version)
    : connection_(nullptr, sqlite3_close) {
  try {
    open(file, migrations, first_version);
  } catch (const std::runtime_error& error) {
    throw BadInput(fmt::format("{}: {}", file.string(), error.what()));
  }
}

void Database::open(const std::filesystem::path& file, std::span<const char* const> migrations,
                    std::size_t first_version) {
  sqlite3* connection = nullptr;
  // The path is made absolute, since SQLite takes a name that starts with "file:" for a URI.
  const int status = sqlite3_open(std::filesystem::absolute(file).c_str(), &connection);
  connection_.reset(connection);
  checked(status);
  sqlite3_extended_result_codes(connection, 1);
  sqlite3_busy_timeout(connection, kLockWaitMilliseconds);
  // With exclusive locking from the start, WAL needs no shared memory, which NFS and Lustre lack.
  execute("PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = FULL; PRAGMA journal_mode = WAL");
  // Some builds of SQLite overwrite what is deleted, so that deleting would need as much free space for the log.
  execute("PRAGMA secure_delete = FAST");

  transaction([&] {
    const std::size_t version = [&] {
      Rows rows = query("PRAGMA user_version");
      rows.next();
      return rows.integer(0);
    }();
    const std::size_t last_version = first_version + migrations.size() - 1;
    if (version > last_version) {
      throw std::runtime_error(fmt::format(
          "the state has version {}, and this release knows up to {}; use a newer quarry", version, last_version));
    }
    if (version > 0 && version < first_version) {
      throw std::runtime_error(fmt::format("the state has version {}, which no release has written", version));
    }
    for (std::size_t next = std::max(version + 1, first_version); next <= last_version; ++next) {
      execute(migrations[next - first_version]);
    }
    // This always writes, so that the log exists and its directory entry is on disk.
    execute(fmt::format("PRAGMA user_version = {}", last_version));
  });
  // All that FULL adds to this is a flush of the log after each transaction, which sync() does for many at once.
  execute("PRAGMA synchronous = NORMAL");
  log_.reset(std::fopen((file.string() + "-wal").c_str(), "r+e"));
  if (!log_) throw std::system_error(errno, std::generic_category(), "cannot open its log");
}

void Database::transaction(const std::function<void()>& changes) {
  run("BEGIN EXCLUSIVE");
  try {
    changes();
    run("COMMIT");
    ++transactions_;
  } catch (...) {
    // After some faults SQLite has rolled back already.
    if (sqlite3_get_autocommit(connection_.get()) == 0) run("ROLLBACK");
    throw;
  }
}

void Database::sync() {
  const std::uint64_t needed = transactions_;
  std::unique_lock lock(sync_mutex_);
  sync_ended_.wait(lock, [&] { return synced_ >= needed || !is_syncing_; });
  if (synced_ >= needed) return;
  is_syncing_ = true;
  const std::uint64_t covered = transactions_;
  lock.unlock();
  if (::fdatasync(::fileno(log_.get())) != 0) {
    // The kernel may have dropped the pages, and a second try would succeed without them. A restart reads the disk.
    std::perror("quarry-server: cannot flush the state to disk");
    std::_Exit(EXIT_FAILURE);
  }
  lock.lock();
  synced_ = covered;
  is_syncing_ = false;
  sync_ended_.notify_all();
}

std::int64_t Database::last_inserted() const { return sqlite3_last_insert_rowid(connection_.get()); }

sqlite3_stmt* Database::prepared(const char* sql) {
  if (const auto found = statements_.find(sql); found != statements_.end()) return found->second.get();
  sqlite3_stmt* statement = nullptr;
  checked(sqlite3_prepare_v3(connection_.get(), sql, -1, SQLITE_PREPARE_PERSISTENT, &statement, nullptr));
  statements_.emplace(sql, Statement(statement, sqlite3_finalize));
  return statement;
}

void Database::execute(const std::string& script) {
  checked(sqlite3_exec(connection_.get(), script.c_str(), nullptr, nullptr, nullptr));
}

}  // namespace quarry::server

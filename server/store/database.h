// One SQLite connection, which locks every other process out of its file. Only sync() is thread-safe.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

struct sqlite3;
struct sqlite3_stmt;

namespace google::protobuf {
class MessageLite;
}

namespace quarry::server {

class Database {
 public:
  using Statement = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;

  class Rows {
   public:
    /// Moves to the first row, or to the next.
    bool next();
    [[nodiscard]] std::int64_t integer(int column) const;
    [[nodiscard]] std::string text(int column) const;
    void parse(int column, google::protobuf::MessageLite& message) const;
    /// The first column of the rows that are left.
    template <class Integer>
    std::vector<Integer> all() {
      std::vector<Integer> values;
      while (next()) values.push_back(integer(0));
      return values;
    }

   private:
    friend class Database;
    explicit Rows(sqlite3_stmt* statement);
    void bind_integer(int place, std::int64_t value);
    void bind(int place, std::string_view text);
    void bind(int place, const google::protobuf::MessageLite& message);
    template <class T>
      requires std::is_integral_v<T> || std::is_enum_v<T>
    void bind(int place, T value) {
      bind_integer(place, static_cast<std::int64_t>(value));
    }

    Statement statement_;
  };

  /// Brings the file to the last version; migration i leads to version `first_version` + i. Throws BadInput if the file
  /// is in use, is no database, or has an unknown version.
  Database(const std::filesystem::path& file, std::span<const char* const> migrations, std::size_t first_version = 1);

  template <class... Parameters>
  [[nodiscard]] Rows query(const char* sql, const Parameters&... parameters) {
    Rows rows(prepared(sql));
    [[maybe_unused]] int place = 0;
    (rows.bind(++place, parameters), ...);
    return rows;
  }

  /// Runs a statement, and returns whether it gave a row.
  template <class... Parameters>
  bool run(const char* sql, const Parameters&... parameters) {
    return query(sql, parameters...).next();
  }

  /// Makes all the changes or, if it throws, none. They then survive a crash of the process, and after sync() also a
  /// power cut.
  void transaction(const std::function<void()>& changes);
  /// Returns once all earlier transactions are on disk. Threads that wait together share one flush.
  void sync();

  [[nodiscard]] std::int64_t last_inserted() const;

 private:
  sqlite3_stmt* prepared(const char* sql);
  void execute(const std::string& script);
  void open(const std::filesystem::path& file, std::span<const char* const> migrations, std::size_t first_version);

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
  std::map<std::string, Statement, std::less<>> statements_;

  std::unique_ptr<std::FILE, int (*)(std::FILE*)> log_{nullptr, std::fclose};
  std::atomic<std::uint64_t> transactions_ = 0;
  std::mutex sync_mutex_;
  std::condition_variable sync_ended_;
  std::uint64_t synced_ = 0;
  bool is_syncing_ = false;
};

}  // namespace quarry::server

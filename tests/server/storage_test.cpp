#include "common/job/bad_input.h"
#include "common/rpc/credentials.h"
#include "server/store/schema.h"
#include "server/store/token.h"
#include "tests/server/fixture.h"

namespace quarry::test {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using server::Database;
using testing::HasSubstr;
using testing::ThrowsMessage;
using Blob = CoordinatorFixture;
using Checkpoint = CoordinatorFixture;

TEST_F(Blob, IsAReadOnlyFileNamedByItsSha256) {
  const fs::path file = folder / "blobs" / upload("abc");
  EXPECT_EQ(file.filename(), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");  // FIPS 180-4
  EXPECT_EQ(contents_of(file), "abc");
  EXPECT_EQ(fs::status(file).permissions() & fs::perms::owner_write, fs::perms::none);
}

TEST_F(Blob, ThatIsDamagedOrUnfinishedLeavesNothing) {
  const auto send_damaged = [&] {
    server::BlobStore::Upload upload(*blobs);
    upload.write("abd");
    upload.finish(sha256_of("abc"));
  };
  EXPECT_TRUE(refused(Code::kDataLoss, send_damaged));
  server::BlobStore::Upload(*blobs).write("ab");
  EXPECT_FALSE(has_blob("abc") || has_blob("abd"));
  EXPECT_TRUE(fs::is_empty(folder / "blobs/.partial"));

  folder.write("blobs/.partial/left-by-a-crash", "ab");
  restart();
  EXPECT_TRUE(fs::is_empty(folder / "blobs/.partial"));
}

TEST_F(Blob, IsReadOnlyWithinItsBoundsAndByItsName) {
  const auto read = [&](const std::string& name, std::uint64_t offset, std::uint64_t size) {
    std::string bytes;
    blobs->read(name, offset, size, [&](std::string_view chunk) { return !(bytes += chunk).empty(); });
    return bytes;
  };
  const std::string name = upload("0123456789");
  EXPECT_EQ(read(name, 3, 4), "3456");
  EXPECT_EQ(read(name, 7, 0), "789");
  EXPECT_EQ(read(name, 10, 0), "");
  EXPECT_TRUE(refused(Code::kOutOfRange, [&] { read(name, 11, 0); }));
  EXPECT_TRUE(refused(Code::kOutOfRange, [&] { read(name, 2, UINT64_MAX); }));
  EXPECT_TRUE(refused(Code::kNotFound, [&] { read(sha256_of("other"), 0, 0); }));
  EXPECT_TRUE(refused(Code::kInvalidArgument, [&] { read("../state.db", 0, 0); }));
}

TEST_F(Checkpoint, LosesItsBlobWhenReplacedUnlessAResultOrAFileNamesIt) {
  submit(chain_job(4));
  submit(file_job({"input"}));
  const v1::Task task = acquire();
  coordinator->commit(chain_commit(task, 1, 0, 1, "passing"));
  v1::CommitRequest keeping = chain_commit(task, 2, 1, 2, "kept");
  keeping.mutable_results(0)->set_blob(sha256_of("kept"));
  coordinator->commit(keeping);
  coordinator->commit(chain_commit(task, 3, 2, 3, "input"));
  coordinator->commit(chain_commit(task, 4, 3, 4, "last"));
  EXPECT_FALSE(has_blob("passing"));
  EXPECT_TRUE(has_blob("kept") && has_blob("input") && has_blob("last"));
}

TEST_F(Checkpoint, NeedsTheBlobOfASavedFileAndKeepsIt) {
  submit(chain_job(3));
  const v1::Task task = acquire();
  v1::CommitRequest saving = chain_commit(task, 1, 0, 1, "saved");
  v1::SavedFile& file = *saving.mutable_results(0)->add_steps()->add_files();
  file.set_blob(sha256_of("never sent"));
  EXPECT_TRUE(refused(Code::kFailedPrecondition, [&] { coordinator->commit(saving); }));
  file.set_blob(sha256_of("saved"));
  coordinator->commit(saving);
  coordinator->commit(chain_commit(task, 2, 1, 2, "passing"));
  coordinator->commit(chain_commit(task, 3, 2, 2, "spare"));
  coordinator->commit(chain_commit(task, 4, 2, 3, "last"));
  EXPECT_TRUE(has_blob("saved"));
  EXPECT_FALSE(has_blob("passing"));
}

/// Two chains that pass through the same links; the first has committed them.
class SharedLinks : public CoordinatorFixture {
 protected:
  SharedLinks() {
    submit(chain_job(3, 2));
    first = acquire("a");
    second = acquire("b");
    coordinator->commit(chain_commit(first, 1, 0, 1, "shared"));
    pending = chain_commit(second, 1, 0, 1, "shared");
  }

  void first_moves_on() {
    coordinator->commit(chain_commit(first, 2, 1, 2, "first's spare"));
    coordinator->commit(chain_commit(first, 3, 2, 2, "first"));
  }

  void expect_kept_until_second_moves_on() {
    EXPECT_TRUE(has_blob("shared"));
    coordinator->commit(pending);
    EXPECT_TRUE(has_blob("shared"));
    coordinator->commit(chain_commit(second, 2, 1, 2, "second's spare"));
    coordinator->commit(chain_commit(second, 3, 2, 2, "second"));
    EXPECT_FALSE(has_blob("shared"));
  }

  v1::Task first;
  v1::Task second;
  v1::CommitRequest pending;
};

TEST_F(SharedLinks, StayWhileAnotherCheckpointNamesThem) {
  coordinator->commit(pending);
  first_moves_on();
  expect_kept_until_second_moves_on();
}

TEST_F(SharedLinks, StayWhileAnUploadAwaitsItsCommit) {
  first_moves_on();
  pass(1s);
  expect_kept_until_second_moves_on();
}

TEST_F(SharedLinks, StayWhileAnUploadFromBeforeARestartAwaitsItsCommit) {
  restart();
  first_moves_on();
  pass(1s);
  expect_kept_until_second_moves_on();
}

TEST_F(SharedLinks, GoOnceTheUploadIsGivenUp) {
  first_moves_on();
  pass(25h);
  EXPECT_FALSE(has_blob("shared"));
}

using Snapshots = CoordinatorFixture;

TEST_F(Snapshots, DoNotPileUp) {
  std::vector<std::string> copies;
  for (int night = 0; night < 5; ++night) {
    submit(chain_job(1, 1, std::to_string(night)));
    copies.push_back(coordinator->snapshot().database());
  }
  EXPECT_EQ(std::ranges::count_if(copies, [&](const std::string& copy) { return blobs->has(copy); }), 3);
  EXPECT_TRUE(blobs->has(copies.back()));
}

TEST(State, OfANewerReleaseIsRefusedAndKept) {
  const TempFolder folder;
  std::vector<const char*> newer(server::kMigrations.begin(), server::kMigrations.end());
  newer.push_back("CREATE TABLE future (x); INSERT INTO future VALUES (1)");
  EXPECT_TRUE(Database(folder / "state.db", newer, server::kFirstStateVersion).run("SELECT x FROM future"));
  EXPECT_THAT([&] { server::Store(folder / "state.db"); }, ThrowsMessage<BadInput>(HasSubstr("use a newer quarry")));
  EXPECT_TRUE(Database(folder / "state.db", newer, server::kFirstStateVersion).run("SELECT x FROM future"));
}

TEST(State, IsMigratedWholeOrNotAtAll) {
  const TempFolder folder;
  std::vector<const char*> migrations{"CREATE TABLE t (x)"};
  Database(folder / "db", migrations).run("INSERT INTO t VALUES (7)");
  migrations.insert(migrations.end(), {"ALTER TABLE t RENAME x TO y", "nonsense"});
  EXPECT_THROW(Database(folder / "db", migrations), BadInput);
  migrations.pop_back();
  EXPECT_TRUE(Database(folder / "db", std::span(migrations).first(1)).run("SELECT 1 FROM t WHERE x = 7"));
  EXPECT_TRUE(Database(folder / "db", migrations).run("SELECT 1 FROM t WHERE y = 7"));
}

TEST(State, ThatIsNoDatabaseIsRefusedAndKept) {
  const TempFolder folder;
  const std::string notes(5000, 'n');
  const fs::path file = folder.write("state.db", notes);
  EXPECT_THAT([&] { server::Store{file}; }, ThrowsMessage<BadInput>(HasSubstr("state.db")));
  EXPECT_EQ(contents_of(file), notes);
}

TEST(Token, IsPrivateAndLastsAndAdmitsOnlyItself) {
  const TempFolder folder;
  const server::Token token(folder / "token");
  EXPECT_EQ(fs::status(folder / "token").permissions(), fs::perms::owner_read | fs::perms::owner_write);
  const std::string word = read_token(folder / "token");
  EXPECT_TRUE(token.admits("Bearer " + word));
  EXPECT_TRUE(server::Token(folder / "token").admits("Bearer " + word));
  EXPECT_FALSE(server::Token(folder / "another").admits("Bearer " + word));
  for (const std::string& wrong : {word, "Bearer " + word + "0", "Bearer " + word.substr(1), std::string("Bearer ")}) {
    EXPECT_FALSE(token.admits(wrong)) << wrong;
  }
}

TEST(Token, IsReadAsEditorsSaveIt) {
  const TempFolder folder;
  for (const char* text : {"s3cret", "s3cret\r\n", "\xEF\xBB\xBF s3cret \n\n"}) {
    EXPECT_EQ(read_token(folder.write("token", text)), "s3cret");
  }
  for (const char* text : {"", "\n", "two words", "s\xC3\xA9"}) {
    EXPECT_THROW(read_token(folder.write("token", text)), BadInput) << text;
  }
  EXPECT_THROW(read_token(folder / "missing"), BadInput);
  EXPECT_THROW(read_token(folder.path()), BadInput);
}

}  // namespace
}  // namespace quarry::test

#include "common/system/atomic_file.h"

#include <gtest/gtest.h>
#include <sys/resource.h>

#include <csignal>

#include "common/system/process.h"
#include "tests/support/temp_folder.h"

namespace quarry {
namespace {

namespace fs = std::filesystem;
using test::contents_of;

class AtomicFiles : public testing::Test {
 protected:
  [[nodiscard]] auto files() const { return std::distance(fs::directory_iterator(folder.path()), {}); }

  test::TempFolder folder;
  fs::path path = folder / "file";
};

TEST_F(AtomicFiles, ReplaceTheOldFileOnlyWhenCommitted) {
  folder.write("file", "old");
  AtomicFile(path).write("abandoned");
  EXPECT_EQ(contents_of(path), "old");
  EXPECT_EQ(files(), 1);

  AtomicFile file(path);
  file.write("new");
  EXPECT_EQ(contents_of(path), "old");
  file.commit();
  EXPECT_EQ(contents_of(path), "new");
  EXPECT_EQ(files(), 1);
}

TEST_F(AtomicFiles, TakeNeitherBytesNorPermissionsFromALeftover) {
  fs::permissions(folder.write(".file.part", "left by a kill"), fs::perms::all);
  AtomicFile file(path, {.permissions = fs::perms::owner_read});
  file.write("secret");
  file.commit();
  EXPECT_EQ(contents_of(path), "secret");
  EXPECT_EQ(fs::status(path).permissions(), fs::perms::owner_read);
}

TEST_F(AtomicFiles, ResumeAndMayBeNamedAtTheEnd) {
  const AtomicFile::Options options{.resumable = true, .temporary = folder / "upload"};
  AtomicFile({}, options).write("first, ");
  AtomicFile file({}, options);
  file.write("second");
  file.commit_as(path);
  EXPECT_EQ(contents_of(path), "first, second");
  EXPECT_EQ(files(), 1);
}

TEST_F(AtomicFiles, TellAFullDiskFromOtherFaults) {
  const auto is_full = [](const fs::path& target) {
    try {
      AtomicFile(target).write("more than four bytes");
    } catch (const std::system_error& error) {
      return std::optional(is_disk_full(error));
    }
    return std::optional<bool>();
  };
  EXPECT_EQ(is_full(folder / "absent/file"), false);
  ChildProcess limited = ChildProcess::fork([&] {
    const rlimit four_bytes{4, 4};
    std::signal(SIGXFSZ, SIG_IGN);
    ::setrlimit(RLIMIT_FSIZE, &four_bytes);
    if (is_full(path) != true) throw std::runtime_error("the disk was not found full");
  });
  EXPECT_EQ(limited.wait().status, 0);
  EXPECT_EQ(files(), 0);
}

}  // namespace
}  // namespace quarry

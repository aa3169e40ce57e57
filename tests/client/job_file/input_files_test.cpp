// Finding the configurations that a job file names.
#include <gmock/gmock.h>

#include "common/job/find_files.h"
#include "common/job_file/write_job.h"
#include "tests/client/job_file/typed_jobs.h"
#include "tests/formats/sample_files.h"

namespace quarry::client {
namespace {

using namespace formats::samples;
using formats::BadFile;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;
using testing::ThrowsMessage;

class InputFiles : public TypedJobs {
 protected:
  void add(std::initializer_list<std::string> names, int colours = 2,
           const std::array<int, 4>& extents = {2, 2, 2, 4}) {
    for (const std::string& name : names) folder.write(name, ildg_file(random_links(colours, extents)));
  }

  static std::string input(const std::string& files) { return "[input]\nfiles = [" + files + "]\n"; }
  auto names(const std::string& files) { return load(input(files)).job.input().files(); }
};

TEST(NaturalOrder, ComparesNumbersOfAnyLength) {
  const std::vector<std::string> sorted = {"a",
                                           "a.2",
                                           "a.007",
                                           "a.7",
                                           "a.7.b2",
                                           "a.7.b10",
                                           "a.9",
                                           "a.010",
                                           "a.99999999999999999999",
                                           "a.100000000000000000000",
                                           "a.x",
                                           "b.1"};
  for (std::size_t i = 0; i < sorted.size(); ++i) {
    for (std::size_t j = 0; j < sorted.size(); ++j)
      EXPECT_EQ(natural_less(sorted[i], sorted[j]), i < j) << i << " " << j;
  }
}

TEST_F(InputFiles, GiveTheJobItsGroupAndLattice) {
  add({"a"});
  const LoadedJob loaded = load(input("'./a'") + "[[step]]\nkind = 'wilson_loops'");
  EXPECT_EQ(loaded.job.input().group(), "SU(2)");
  EXPECT_THAT(loaded.job.input().lattice(), ElementsAre(2, 2, 2, 4));
  EXPECT_EQ(loaded.job.step(0).wilson_loops().max_t(), 2);
  EXPECT_TRUE(equivalent(loaded.files.at("./a"), folder.path() / "a"));
}

TEST_F(InputFiles, KeepTheListsOrderWithEachGlobInNaturalOrder) {
  add({"s1/conf.100", "s1/conf.2", "s1/conf.10", "s1/.hidden", "s1/old/conf.1", "s10/conf.2", "s2/conf.2", "z"});
  EXPECT_THAT(names("'z', 's1/*', 'z'"), ElementsAre("z", "s1/conf.2", "s1/conf.10", "s1/conf.100", "z"));
  EXPECT_THAT(names("'./s*/conf.2'"), ElementsAre("./s1/conf.2", "./s2/conf.2", "./s10/conf.2"));
  EXPECT_THAT(names("'s2/../s1/conf.1?'"), ElementsAre("s2/../s1/conf.10"));
  const std::string absolute = folder.path() / "s2";
  EXPECT_THAT(names("'" + absolute + "/*'"), ElementsAre(absolute + "/conf.2"));
}

TEST_F(InputFiles, TakeAnExistingPathBeforeAGlob) {
  add({"a[1]", "a1", "a2", "run [old]/c"});
  EXPECT_THAT(names("'a[1]', 'a[2]', 'run [old]/*'"), ElementsAre("a[1]", "a2", "run [old]/c"));
  const v1::Job job = load(input("'a*', 'r*/*', 'a*', 'r*/*', 'a*'")).job;
  EXPECT_EQ(load(to_toml(job)).job.DebugString(), job.DebugString());
}

TEST_F(InputFiles, MustExist) {
  add({"runs/a"});
  EXPECT_THAT(refusal(input("'runs/a',\n'runs/b'")), StartsWith(R"(job.toml:3: there is no file "runs/b")"));
  EXPECT_THAT(refusal(input("'runs/cfg.*'")), StartsWith(R"(job.toml:2: no file matches "runs/cfg.*")"));
  EXPECT_THAT(refusal(input("'runs'")), HasSubstr(R"(as in "runs/*")"));
  EXPECT_THAT(refusal(input("'**/a'")), HasSubstr("not supported"));
  EXPECT_THAT(refusal(input("'runs/a/b'")), HasSubstr("there is no file"));
  EXPECT_THAT(refusal(input("''")), HasSubstr("empty"));
  EXPECT_THAT(refusal("[input]"), HasSubstr("input.files is missing"));
}

TEST_F(InputFiles, MustShareGroupAndLattice) {
  add({"a"});
  add({"su3"}, 3);
  add({"turned"}, 2, {4, 2, 2, 2});
  EXPECT_THAT(refusal(input("'a', 'su3'")), HasSubstr("a is SU(2) on [2, 2, 2, 4], and su3 is SU(3)"));
  EXPECT_THAT(refusal(input("'a', 'turned'")), HasSubstr("turned is SU(2) on [4, 2, 2, 2]"));
  EXPECT_THAT([&] { load(input("'a'") + "group = 'su(3)'"); }, ThrowsMessage<BadFile>(StartsWith("a: ")));
  EXPECT_THAT(refusal(input("'a'") + "lattice = [2, 2]"), StartsWith("job.toml:3: input.lattice must have 4"));
}

TEST_F(InputFiles, MayHaveManyColoursAndOddExtents) {
  add({"su5"}, 5, {2, 2, 2, 3});
  const v1::Input loaded = load(input("'su5'")).job.input();
  EXPECT_EQ(loaded.group(), "SU(5)");
  EXPECT_THAT(loaded.lattice(), ElementsAre(2, 2, 2, 3));
}

TEST_F(InputFiles, TakeFromTheJobWhatTheyDoNotSay) {
  folder.write("bare", lime_record("ildg-binary-data", encode(random_links(4, {2, 2, 2, 4}))));
  EXPECT_EQ(load(input("'bare'") + "group = 'su(4)'\nlattice = [2, 2, 2, 4]").job.input().group(), "SU(4)");
  EXPECT_THROW(load(input("'bare'")), BadFile);
}

TEST_F(InputFiles, StartAChainOnlyOfTheirOwnGroupAndLattice) {
  add({"a"});
  const std::string chain = "[generate]\nbeta = 2\ngroup = 'SU(2)'\nlattice = [2, 2, 2, 4]\nstart_file = 'a'";
  EXPECT_EQ(load(chain).files.at("a"), folder.path() / "a");
  for (const char* set : {"generate.group=SU(3)", "generate.lattice.0=4", "generate.start_file=absent"}) {
    EXPECT_THROW(load(chain, {set}), BadFile) << set;
  }
}

}  // namespace
}  // namespace quarry::client

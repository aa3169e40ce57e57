// What follows from a job with defaults, and whether a pool can run it.
#include "common/job/fit.h"

#include <gmock/gmock.h>

#include "common/job/bad_input.h"
#include "common/job/defaults.h"
#include "common/job/facts.h"
#include "common/job/memory.h"
#include "common/job/task_ranks.h"
#include "tests/common/job_text.h"

namespace quarry {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Optional;

constexpr std::uint64_t kChainSites = 4 * 6 * 8 * 10;

v1::Pool pool_of(int ranks, const std::vector<int>& grid = {}, std::uint64_t memory_per_rank = 1 << 30) {
  v1::Pool pool;
  pool.set_ranks(ranks);
  pool.mutable_grid()->Assign(grid.begin(), grid.end());
  pool.set_memory_per_rank(memory_per_rank);
  return pool;
}

TEST(Facts, DescribeAChain) {
  const v1::Job job =
      with_defaults(chain("group: 'su(4)' thermalize: 10 separation: 3 configurations: 7 streams: 2 keep_every: 3"));
  EXPECT_THAT(extents_of(job), ElementsAre(4, 6, 8, 10));
  EXPECT_EQ(colours_of(job), 4);
  EXPECT_TRUE(is_special(job));
  EXPECT_FALSE(is_special(with_defaults(five_files("group: 'u(4)'"))));
  EXPECT_EQ(total_configurations(job), 14);
  EXPECT_EQ(update_of(job.generate(), 2), 16);
  EXPECT_TRUE(is_stored(job.generate(), 3));
  EXPECT_FALSE(is_stored(job.generate(), 4));
  EXPECT_FALSE(is_stored(with_defaults(chain("keep: false")).generate(), 0));
}

TEST(Facts, CountTheFilesThatAreSelected) {
  const auto selected = [](const std::string& keys) {
    const v1::Job job = with_defaults(five_files(keys));
    EXPECT_EQ(total_configurations(job), selected_files(job.input()).size());
    return selected_files(job.input());
  };
  EXPECT_THAT(selected(""), ElementsAre(0, 1, 2, 3, 4));
  EXPECT_THAT(selected("first: 1 every: 2"), ElementsAre(1, 3));
  EXPECT_THAT(selected("last: 2 every: 2"), ElementsAre(0, 2));
  EXPECT_THAT(selected("first: 4 every: 9223372036854775807"), ElementsAre(4));
}

TEST(GridFor, HasTheLeastSurfaceAndPartitionsTimeFirst) {
  EXPECT_THAT(grid_for({8, 8, 8, 8}, pool_of(1)), ElementsAre(1, 1, 1, 1));
  EXPECT_THAT(grid_for({8, 8, 8, 8}, pool_of(4)), ElementsAre(1, 1, 1, 4));
  EXPECT_THAT(grid_for({8, 8, 8, 8}, pool_of(8)), ElementsAre(1, 1, 2, 4));
  EXPECT_THAT(grid_for({32, 8, 8, 8}, pool_of(2)), ElementsAre(2, 1, 1, 1));
  EXPECT_THAT(grid_for({4, 6, 4, 10}, pool_of(6)), ElementsAre(1, 3, 2, 1));
}

TEST(GridFor, RefusesOddLocalExtents) {
  EXPECT_THAT(grid_for({4, 4, 4, 6}, pool_of(2, {2, 1, 1, 1})), ElementsAre(2, 1, 1, 1));
  for (const v1::Pool& pool : {pool_of(0), pool_of(5), pool_of(16), pool_of(2, {1, 1, 1, 2}), pool_of(2, {2}),
                               pool_of(4, {2, 1, 1, 1}), pool_of(1, {0, 1, 1, 1}), pool_of(1, {-1, -1, 1, 1})}) {
    EXPECT_THROW(grid_for({4, 4, 4, 6}, pool), BadInput) << pool.DebugString();
  }
}

TEST(GridFor, NeverPartitionsAnOddExtent) {
  EXPECT_THAT(grid_for({5, 5, 3, 5}, pool_of(1)), ElementsAre(1, 1, 1, 1));
  EXPECT_THAT(grid_for({3, 8, 4, 15}, pool_of(8)), ElementsAre(1, 4, 2, 1));
  EXPECT_THAT(grid_for({3, 8, 4, 15}, pool_of(2, {1, 1, 2, 1})), ElementsAre(1, 1, 2, 1));
  EXPECT_THROW(grid_for({3, 8, 4, 15}, pool_of(3, {1, 1, 1, 3})), BadInput);
  EXPECT_THAT([] { grid_for({3, 8, 4, 15}, pool_of(3)); }, testing::ThrowsMessage<BadInput>(HasSubstr("divides 8")));
}

TEST(MemoryNeeded, IsLinksTablesAndTheLargestScratch) {
  const auto per_site = [](const std::string& steps) {
    return memory_needed(with_defaults(chain("", steps))) / kChainSites;
  };
  // The worker's tests hold each step's figure against what it really takes.
  EXPECT_EQ(per_site(""), 576 + 65 + 72);
  EXPECT_EQ(per_site("step { wilson_loops {} } step { plaquette {} }"), 576 + 95 + 576);
  // A chain's field is copied before a step changes it; a file's is not.
  EXPECT_EQ(per_site("step { random_gauge {} }"), 2 * 576 + 95 + 144);
  EXPECT_EQ(memory_needed(with_defaults(five_files("", "step { random_gauge {} }"))), 256 * (576 + 95 + 144));
}

TEST(BatchFor, ShrinksUntilTheJobFits) {
  const v1::Job job = with_defaults(chain("", "step { invert { fermion { action: ACTION_WILSON mass: 0 } } }"));
  const std::uint64_t least = memory_needed(job, v1::Pool::DEVICE_CPU, 1);
  EXPECT_EQ(batch_for(job, pool_of(1)), kFullBatch);
  EXPECT_EQ(batch_for(job, pool_of(1, {}, memory_needed(job))), 7);
  EXPECT_EQ(batch_for(job, pool_of(1, {}, least)), 1);
  EXPECT_EQ(why_unfit(job, pool_of(1, {}, least)), std::nullopt);
}

TEST(WhyUnfit, NamesTheGridOrTheMemory) {
  const v1::Job job = with_defaults(chain());
  const std::uint64_t half = memory_needed(job) / 2;
  EXPECT_EQ(why_unfit(job, pool_of(2, {}, half)), std::nullopt);
  EXPECT_NE(why_unfit(job, pool_of(2, {}, half - 1)), std::nullopt);
  EXPECT_THAT(why_unfit(job, pool_of(2, {}, 1000)), Optional(AllOf(HasSubstr("1.37 MB of memory"), HasSubstr("2 kB"))));
  EXPECT_THAT(why_unfit(job, pool_of(7, {1, 1, 1, 7})), Optional(HasSubstr("choose another grid")));
}

TEST(WhyUnfit, CountsOnlyTheRanksThatTheLatticeCanUse) {
  const v1::Job job = with_defaults(chain());
  v1::Pool pool = pool_of(7, {}, memory_needed(job) / 6);
  EXPECT_EQ(why_unfit(job, pool), std::nullopt);
  pool.set_memory_per_rank(pool.memory_per_rank() - 1);
  EXPECT_THAT(why_unfit(job, pool), Optional(HasSubstr("on the 6 of its ranks")));
  pool.set_stays_whole(true);
  EXPECT_THAT(why_unfit(job, pool), Optional(HasSubstr("no grid of 7 ranks")));
}

TEST(TaskRanks, AreThoseThatPartitionTheLatticeAndHaveRoomToSpare) {
  v1::Job job = with_defaults(chain());
  EXPECT_THAT(task_ranks(job, pool_of(7)), ElementsAre(1, 2, 3, 4, 5, 6));
  EXPECT_THAT(task_ranks(job, pool_of(7, {}, memory_needed(job) / 3)), ElementsAre(4, 5, 6));
  EXPECT_THAT(task_ranks(job, pool_of(4, {1, 1, 4, 1})), ElementsAre(4));
  job.mutable_resources()->set_ranks(5);
  EXPECT_THAT(task_ranks(job, pool_of(7)), ElementsAre(5, 6));
}

TEST(SourceGroups, DivideTheRanksEvenlyAndFitTheMemory) {
  const v1::Job job = with_defaults(chain());
  EXPECT_EQ(source_groups(job, pool_of(4), 1, 0), 1);
  EXPECT_EQ(source_groups(job, pool_of(4), 8, 0), 4);
  EXPECT_EQ(source_groups(job, pool_of(4), 6, 0), 2);
  EXPECT_EQ(source_groups(job, pool_of(4), 5, 0), 1);
  EXPECT_EQ(source_groups(job, pool_of(4), 31, 0), 4);
  EXPECT_EQ(source_groups(job, pool_of(4, {}, memory_needed(job) * 5 / 4), 8, 0), 2);
  EXPECT_EQ(source_groups(job, pool_of(4, {}, memory_needed(job) * 5 / 4), 8, 100000), 1);
}

TEST(TaskRanks, AreOneNumberWithAFourierTransformOrALongStep) {
  EXPECT_THAT(task_ranks(with_defaults(chain("", "step { gauge_fix {} }")), pool_of(7)), ElementsAre(6));
  const v1::Job flow = with_defaults(chain("", "step { flow { step: 0.001 times: 1000 } }"));
  EXPECT_THAT(task_ranks(flow, pool_of(4)), ElementsAre(4));
}

}  // namespace
}  // namespace quarry

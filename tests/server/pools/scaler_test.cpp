#include <gmock/gmock.h>

#include <stdexcept>

#include "server/pools/on_demand_scaler.h"

namespace quarry::server {
namespace {

class FakeCluster : public Provider {
 public:
  std::vector<Allocation> list() override {
    ++lists;
    if (is_down) throw std::runtime_error("no answer");
    return live;
  }
  void request(const std::string& id) override {
    ++requests;
    if (refuses) throw std::runtime_error("no such partition");
    live.push_back({.id = id, .handle = id});
    if (loses_replies) throw std::runtime_error("no answer");
  }
  void cancel(const Allocation& allocation) override {
    std::erase_if(live, [&](const Allocation& other) { return other.id == allocation.id; });
  }

  std::vector<Allocation> live;
  int lists = 0;
  int requests = 0;
  bool is_down = false;
  bool refuses = false;
  bool loses_replies = false;
};

class OnDemand : public testing::Test {
 protected:
  OnDemand() {
    recipe.max_pools = 3;
    restart();
  }

  void restart() {
    scaler.emplace(recipe, cluster, [this] { return demand; }, [this] { return now; });
  }

  void poll(int times = 1) {
    for (; times > 0; --times) {
      now += std::chrono::duration_cast<Time::duration>(recipe.poll);
      scaler->step();
    }
  }

  int polls_until_request() {
    int polls = 0;
    for (const int before = cluster.requests; cluster.requests == before && polls < 1000; ++polls) poll();
    return polls;
  }

  void join(int index, bool takes_task) {
    cluster.live.at(index).has_started = true;
    demand.is_busy[cluster.live[index].id] = takes_task;
    if (takes_task) --demand.waiting_tasks;
  }

  PoolRecipe recipe;
  FakeCluster cluster;
  Demand demand;
  Time now;
  std::optional<Scaler> scaler;
};

TEST_F(OnDemand, LeavesTheClusterAloneWhileNothingWaits) {
  poll(10);
  EXPECT_EQ(cluster.requests, 0);
  EXPECT_EQ(cluster.lists, 1);
}

TEST_F(OnDemand, AsksOnceForEachWaitingTaskUpToTheCap) {
  demand.waiting_tasks = 2;
  poll(5);
  EXPECT_EQ(cluster.requests, 2);
  demand.waiting_tasks = 50;
  join(0, true);
  poll(5);
  EXPECT_EQ(cluster.requests, 3);
}

TEST_F(OnDemand, ABusyPoolIsNotSpare) {
  demand.waiting_tasks = 1;
  poll();
  join(0, true);
  poll();
  EXPECT_EQ(cluster.requests, 1);
  demand.waiting_tasks = 1;
  poll();
  EXPECT_EQ(cluster.requests, 2);
}

TEST_F(OnDemand, ReplacesAtOnceAPoolThatWorkedUntilItsLimit) {
  demand.waiting_tasks = 1;
  poll();
  join(0, true);
  poll();
  cluster.live.clear();
  demand = {.waiting_tasks = 1, .is_busy = {}};
  EXPECT_EQ(polls_until_request(), 1);
}

TEST_F(OnDemand, FindsItsPoolsAfterARestart) {
  demand.waiting_tasks = 2;
  poll();
  restart();
  poll();
  EXPECT_EQ(cluster.requests, 2);
  demand.waiting_tasks = 0;
  restart();
  poll(11);
  EXPECT_THAT(cluster.live, testing::IsEmpty());
}

TEST_F(OnDemand, GivesBackTheNewestUnstartedPoolsAfterALull) {
  demand.waiting_tasks = 3;
  poll();
  const std::vector<Allocation> asked = cluster.live;
  cluster.live[2].has_started = true;
  demand.waiting_tasks = 2;
  poll(10);
  EXPECT_EQ(cluster.live.size(), 3);
  poll();
  ASSERT_EQ(cluster.live.size(), 2);
  EXPECT_EQ(cluster.live[0].id, asked[0].id);
  EXPECT_EQ(cluster.live[1].id, asked[2].id);
  demand.waiting_tasks = 3;
  EXPECT_EQ(polls_until_request(), 1);
}

TEST_F(OnDemand, DoublesItsWaitAfterEachRefusalUpToHalfAnHour) {
  cluster.refuses = true;
  demand.waiting_tasks = 3;
  for (const int polls : {1, 2, 4, 8, 16, 32, 60, 60}) EXPECT_EQ(polls_until_request(), polls);
}

TEST_F(OnDemand, TriesOnePoolAtATimeAfterPoolsDieUnused) {
  demand.waiting_tasks = 3;
  poll();
  cluster.live.clear();
  EXPECT_EQ(polls_until_request(), 3);
  poll(20);
  EXPECT_EQ(cluster.live.size(), 1);
  join(0, true);
  poll();
  EXPECT_EQ(cluster.live.size(), 3);
}

TEST_F(OnDemand, APoolThatJoinsButFitsNoTaskIsAFailure) {
  demand.waiting_tasks = 1;
  poll();
  join(0, false);
  poll();
  cluster.live.clear();
  EXPECT_EQ(polls_until_request(), 3);
}

TEST_F(OnDemand, CancelsAPoolThatRunsButNeverJoins) {
  demand.waiting_tasks = 1;
  poll();
  cluster.live[0].has_started = true;
  poll(20);
  EXPECT_EQ(cluster.live.size(), 1);
  poll();
  EXPECT_THAT(cluster.live, testing::IsEmpty());
}

TEST_F(OnDemand, AsksForNothingWhileItCannotCount) {
  cluster.is_down = true;
  demand.waiting_tasks = 1;
  poll(20);
  EXPECT_EQ(cluster.requests, 0);
  EXPECT_EQ(cluster.lists, 4);
}

TEST_F(OnDemand, GivesBackAPoolWhoseRequestSeemedToFail) {
  cluster.loses_replies = true;
  demand.waiting_tasks = 1;
  poll();
  ASSERT_EQ(cluster.live.size(), 1);
  demand.waiting_tasks = 0;
  poll(20);
  EXPECT_THAT(cluster.live, testing::IsEmpty());
}

}  // namespace
}  // namespace quarry::server

#include "common/job/pace.h"

#include <gtest/gtest.h>

namespace quarry {
namespace {

TEST(Pace, IgnoresStartUpAndEarlierRuns) {
  Pace pace;
  pace.record(500, 0);
  pace.record(510, 60);
  EXPECT_FALSE(pace.seconds_to(1000, 60));
  pace.record(600, 69);
  EXPECT_DOUBLE_EQ(pace.seconds_to(1000, 70).value(), 39);
}

}  // namespace
}  // namespace quarry

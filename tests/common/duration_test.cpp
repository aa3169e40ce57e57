#include "common/job/duration.h"

#include <gtest/gtest.h>

#include "common/job/bad_input.h"

namespace quarry {
namespace {

TEST(Duration, IsReadAsPeopleAndSlurmWriteIt) {
  for (const auto& [text, seconds] : {std::pair{"3600s", 3600},
                                      {"24h", 86400},
                                      {"1H30m", 5400},
                                      {"1.5h", 5400},
                                      {"90min", 5400},
                                      {"45s", 45},
                                      {"2d", 172800},
                                      {"12:00:30", 43230},
                                      {"1-12:00:00", 129600}}) {
    EXPECT_EQ(parse_duration(text), seconds) << text;
  }
  for (const char* text : {"", "0s", "30", "-1h", "1h30", "12:00", "h", "1e3", "nan", "24 hours"}) {
    EXPECT_THROW(parse_duration(text), BadInput) << text;
  }
}

TEST(Duration, LeavesTimeForTheCheckpointThatWasMeasured) {
  EXPECT_EQ(seconds_until_checkpoint(86400), 86400 - 300);
  EXPECT_LE(seconds_until_checkpoint(86400, 900), 86400 - 2 * 900);
}

}  // namespace
}  // namespace quarry

#include "worker/runtime/control_groups.h"

#include <gmock/gmock.h>

#include "tests/support/temp_folder.h"

namespace quarry::worker {
namespace {

class ControlGroups : public testing::Test {
 protected:
  void set(const std::filesystem::path& file, const std::string& text) const {
    create_directories(folder_ / file.parent_path());
    folder_.write(file, text + "\n");
  }
  [[nodiscard]] GroupLimits limits_of(const std::string& membership) const {
    return control_group_limits(folder_.write("membership", membership), folder_.path());
  }

 private:
  test::TempFolder folder_;
};

TEST_F(ControlGroups, OfVersionTwoGiveTheTightestLimitsAboveTheProcess) {
  set("job/memory.max", "4000");
  set("job/cpu.max", "max 100000");
  set("job/step/memory.max", "max");
  set("job/step/cpu.max", "350000 100000");
  set("other/memory.max", "1");
  EXPECT_THAT(limits_of("0::/job/step\n"), testing::FieldsAre(4000, 3));
}

TEST_F(ControlGroups, OfVersionOneAreReadTooEvenFromInsideAContainer) {
  set("memory/memory.limit_in_bytes", "9223372036854771712");
  set("memory/slurm/job_7/memory.limit_in_bytes", "4000");
  set("cpu,cpuacct/cpu.cfs_quota_us", "-1");
  set("cpu,cpuacct/cpu.cfs_period_us", "100000");
  const std::string membership = "5:memory:/slurm/job_7/step_0\n4:cpu,cpuacct:/docker/unseen\n0::/\n";
  EXPECT_THAT(limits_of(membership), testing::FieldsAre(4000, GroupLimits{}.cores));
  set("cpu,cpuacct/cpu.cfs_quota_us", "200000");
  EXPECT_EQ(limits_of(membership).cores, 2);
}

}  // namespace
}  // namespace quarry::worker

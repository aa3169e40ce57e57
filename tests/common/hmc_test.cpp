#include "common/job/fit.h"
#include "common/job/quarks.h"
#include "tests/common/job_text.h"

namespace quarry {
namespace {

using v1::Generate;

std::string sea(const std::string& keys = "") { return " fermion { action: ACTION_HISQ mass: 0.1 " + keys + " } "; }

TEST(HmcKeys, ChooseHmcAndGetAllDefaultsInOnePass) {
  for (const std::string& keys :
       {sea("hasenbusch: 0.3"), std::string("dsdr {}"), std::string("hmc { steps: 0 } thermalize: 41"),
        "action: ACTION_ONE_LOOP_SYMANZIK beta_adjoint: 1" + sea()}) {
    const v1::Job job = with_defaults(chain(keys));
    EXPECT_EQ(job.generate().algorithm(), Generate::ALGORITHM_HMC) << keys;
    EXPECT_EQ(job.generate().hmc().warmup(), job.generate().thermalize() / 2);
    EXPECT_EQ(with_defaults(job).DebugString(), job.DebugString());
  }
  EXPECT_EQ(shape_of(with_defaults(chain(sea()))).min_local_extent, kMinImprovedLocalExtent);
}

TEST(HmcKeys, LeaveOtherChainsAsTheyWereStored) {
  const Generate generate = with_defaults(chain()).generate();
  EXPECT_FALSE(generate.has_hmc() || generate.has_u0() || generate.has_sea_flavors());
}

TEST(HmcKeys, TakeTheOneLoopSeaFromTheQuarks) {
  const Generate generate =
      with_defaults(chain("action: ACTION_ONE_LOOP_SYMANZIK" + sea() + sea("flavors: 1"))).generate();
  EXPECT_EQ(generate.sea(), Generate::SEA_HISQ);
  EXPECT_EQ(generate.sea_flavors(), 3);
  EXPECT_THAT(chain("action: ACTION_ONE_LOOP_SYMANZIK sea_flavors: 2"), IsRefusedAt("generate.sea", "missing"));
}

TEST(Pseudofermions, EachServeFourStaggeredOrTwoWilsonFlavours) {
  const Generate generate = with_defaults(chain(sea("flavors: 4") + sea("flavors: 5 hasenbusch: [0.2, 0.4]") +
                                                "fermion { action: ACTION_WILSON mass: 1 flavors: 3 }"))
                                .generate();
  EXPECT_EQ(pseudofermions_per_factor(generate.fermion(0)), 1);
  EXPECT_EQ(pseudofermions_per_factor(generate.fermion(1)), 2);
  EXPECT_EQ(pseudofermions_of(generate.fermion(1)), 6);
  EXPECT_EQ(pseudofermions_per_factor(generate.fermion(2)), 2);
}

TEST(HmcKeys, RefuseWhatCannotApply) {
  const std::vector<std::array<std::string, 3>> cases{
      {"algorithm: ALGORITHM_HEATBATH" + sea(), "algorithm", "[[generate.fermion]]"},
      {"algorithm: ALGORITHM_METROPOLIS action: ACTION_ONE_LOOP_SYMANZIK", "algorithm", "one_loop"},
      {"u0: 0.9", "u0", "ignored"},
      {"action: ACTION_ONE_LOOP_SYMANZIK c1: 1", "c1", "ignored"},
      {"hmc {} overrelaxation: 2", "overrelaxation", "ignored"},
      {"hmc {} precision: PRECISION_SINGLE", "precision", "double"},
      {"hmc { gauge_substeps: 2 }", "hmc.gauge_substeps", "ignored"},
      {"hmc { warmup: 3 } thermalize: 2", "hmc.warmup", "at most thermalize"},
      {"hmc { steps: 0 }", "hmc.steps", "thermalize of at least 20"},
      {"hmc {} thermalize: 1000000", "thermalize", "at most 500000"},
      {"group: 'U(2)' dsdr {}", "dsdr", "SU(2)"},
      {"group: 'SU(5)'" + sea(), "fermion", "SU(4)"},
      {"fermion { action: ACTION_WILSON }", "fermion.0.mass", "missing"},
      {sea() + sea("charge: 1"), "fermion.1.charge", "photon"},
      {sea("hasenbusch: [0.4, 0.2]"), "fermion.0.hasenbusch", "rise"},
      {sea("heavy_level: 1"), "fermion.0.heavy_level", "ignored"},
      {"fermion { action: ACTION_MOBIUS ls: 4 mass: 0.1 hasenbusch: 1 }", "fermion.0.hasenbusch", "below"},
      {sea("flavors: 100 hasenbusch: [1, 2, 3, 4, 5, 6, 7, 8]"), "fermion", "limit is 200"}};
  for (const auto& [keys, key, words] : cases) EXPECT_THAT(chain(keys), IsRefusedAt("generate." + key, words)) << keys;
  EXPECT_THAT(chain("", "step { invert {" + sea("flavors: 2") + "} }"),
              IsRefusedAt("step.0.fermion.flavors", "ignored"));
}

}  // namespace
}  // namespace quarry

// What a new job is refused for, and the defaults that follow its chain.
#include "common/job/admission.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "common/job/ensemble.h"
#include "common/job/provenance.h"
#include "tests/common/job_text.h"

namespace quarry {
namespace {

/// The key at fault, or "admitted". A job that is stored goes on either way.
std::string fault_of(const v1::Job& job) {
  EXPECT_NO_THROW(with_defaults(job));
  try {
    admitted(admitted(job));
  } catch (const BadInput& fault) {
    return fault.key();
  }
  return "admitted";
}

TEST(Admission, AsksForThermalisationWhereTheStartWouldBeAveragedIn) {
  for (const char* keys : {"configurations: 2", "streams: 2", "configurations: 2 start: START_HOT"}) {
    EXPECT_EQ(fault_of(chain(keys)), "generate.thermalize");
  }
  for (const char* keys : {"", "configurations: 2 thermalize: 0", "configurations: 2 start_file: 'a'"}) {
    EXPECT_EQ(fault_of(chain(keys)), "admitted");
  }
  v1::Job extended = admitted(chain());
  extended.mutable_generate()->set_configurations(2);
  EXPECT_THROW(require_thermalisation(extended.generate()), BadInput);
}

TEST(Admission, RefusesAnUnstableFlowAndABaryonThatCannotRest) {
  EXPECT_EQ(fault_of(chain("", "step { flow { step: 0.16 times: 1.6 } }")), "step.0.step");
  EXPECT_EQ(fault_of(chain("", "step { flow { step: 0.15 times: 1.5 } }")), "admitted");
  const auto baryon = [](const std::string& boundary) {
    return chain("", "step { form_factors { sink_time: 3 fermion { action: ACTION_WILSON mass: 1 boundary: " +
                         boundary + " } } }");
  };
  EXPECT_EQ(fault_of(baryon("[1, 1, -1, -1]")), "step.0.fermion.boundary");
  EXPECT_EQ(fault_of(baryon("[1, 1, 1, 1]")), "admitted");
}

TEST(Admission, WantsLandauGaugeForAChainsGluons) {
  const std::string fix = "step { gauge_fix {} } ";
  const std::string gluons = "step { gluon_propagator { beta: 6 } }";
  EXPECT_EQ(fault_of(chain("", gluons)), "step.0.kind");
  EXPECT_EQ(fault_of(chain("", "step { gauge_fix { gauge: GAUGE_COULOMB } } " + gluons)), "step.1.kind");
  for (const char* between : {"random_gauge {}", "smear {}", "flow { times: 1 }"}) {
    EXPECT_EQ(fault_of(chain("", fmt::format("{}step {{ {} }} {}", fix, between, gluons))), "step.2.kind");
  }
  EXPECT_EQ(fault_of(chain("", "step { smear {} } " + fix + "step { plaquette {} } " + gluons)), "admitted");
  EXPECT_EQ(fault_of(five_files("", gluons)), "admitted");
}

TEST(Admission, WantsTheKeysThatMakeAnActionOneLoop) {
  EXPECT_EQ(fault_of(chain("action: ACTION_ONE_LOOP_SYMANZIK")), "generate.u0");
  EXPECT_EQ(fault_of(chain("action: ACTION_ONE_LOOP_SYMANZIK u0: 0.9 sea: SEA_HISQ")), "generate.sea");
}

const std::string kFollowingSteps =
    "step { condensate { fermion { action: ACTION_ASQTAD mass: 0.1 } } } step { gauge_fix {} } "
    "step { gluon_propagator {} }";

TEST(Conventions, FollowTheChainItsEnsembleAndItsHeaders) {
  const v1::Job own = admitted(
      chain("action: ACTION_ONE_LOOP_SYMANZIK u0: 0.87 fermion { action: ACTION_ASQTAD mass: 0.1 }", kFollowingSteps));
  EXPECT_EQ(own.generate().fermion(0).u0(), 0.87);
  v1::Job reader = parse_job("input { ensemble: 'a' } " + kFollowingSteps);
  resolve_ensemble(reader, "a", own.generate());
  v1::Job of_files = parse_job("input { ensemble: 'a' } " + kFollowingSteps);
  v1::Generate from_header = own.generate();
  from_header.clear_u0();
  from_header.clear_action();
  from_header.MergeFrom(couplings_in(provenance_of(own.generate(), "name", 0, 0)));
  resolve_ensemble(of_files, "a", from_header);
  for (const v1::Job& job : {own, admitted(reader), admitted(of_files)}) {
    EXPECT_EQ(job.step(0).condensate().fermion().u0(), 0.87);
    EXPECT_DOUBLE_EQ(2 * 3 / job.step(2).gluon_propagator().beta(), 10 / 6.0);
  }
}

TEST(Conventions, AreAskedForWhereTheChainLeavesThemInDoubt) {
  EXPECT_THAT(chain("fermion { action: ACTION_ASQTAD mass: 0.1 u0: 0.9 }", kFollowingSteps),
              IsRefusedAt("step.0.fermion.u0", "sea quarks have 0.9"));
  EXPECT_THAT(chain("beta_adjoint: 1", kFollowingSteps), IsRefusedAt("step.2.beta", "adjoint"));
}

TEST(ChainName, IsSharedByJobsWithTheSameFieldsAndNoOthers) {
  const auto name = [](const std::string& keys, const std::string& start = "") {
    return chain_name(with_defaults(chain(keys)).generate(), start);
  };
  EXPECT_EQ(name("thermalize: 7 configurations: 3 separation: 2 streams: 4 keep: false"), name(""));
  EXPECT_EQ(name("start_file: 'a'", "blob"), name("start_file: 'b'", "blob"));
  EXPECT_NE(name("start_file: 'a'", "blob"), name("start_file: 'a'", "other"));
  EXPECT_NE(name("algorithm: ALGORITHM_METROPOLIS thermalize: 7"), name("algorithm: ALGORITHM_METROPOLIS"));
  for (const char* keys : {"seed: 2", "overrelaxation: 1", "start: START_HOT", "c1: -0.1"})
    EXPECT_NE(name(keys), name(""));

  const std::string sea = "fermion { action: ACTION_WILSON mass: 0 ";
  EXPECT_EQ(name(sea + "solver: SOLVER_MULTIGRID multigrid { vectors: 8 } }"), name(sea + "}"));
}

}  // namespace
}  // namespace quarry

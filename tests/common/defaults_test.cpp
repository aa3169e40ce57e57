#include "common/job/defaults.h"

#include <gmock/gmock.h>
#include <google/protobuf/unknown_field_set.h>

#include "tests/common/job_text.h"

namespace quarry {
namespace {

using testing::ElementsAre;

const std::string kFermion = "fermion { action: ACTION_STAGGERED mass: 0.1 }";
const std::string kUnsupported = "not supported by this release";

v1::Job with_step(const std::string& step) { return chain("", "step { " + step + " }"); }
v1::Job on_lattice(const std::string& extents) { return parse_job("generate { beta: 6 lattice: " + extents + " }"); }

TEST(WithDefaults, FillsInEveryDefault) {
  const v1::Job job = with_defaults(chain("", "step { wilson_loops {} } step { invert { " + kFermion + " } }"));
  const v1::Job expected = chain(
      "group: 'SU(3)' action: ACTION_WILSON algorithm: ALGORITHM_HEATBATH start: START_COLD "
      "configurations: 1 separation: 1 seed: 1 streams: 1 overrelaxation: 4 precision: PRECISION_DOUBLE keep: true "
      "keep_every: 1 c1: 0 beta_adjoint: 0",
      "name: 'job' step { name: 'wilson_loops' wilson_loops { max_r: 2 max_t: 5 } } "
      "step { name: 'invert' invert { fermion { action: ACTION_STAGGERED mass: 0.1 boundary: [1, 1, 1, -1] } "
      "source { type: TYPE_POINT position: [0, 0, 0, 0] seed: 1 } tolerance: 1e-10 max_iterations: 100000 "
      "precision: PRECISION_AUTO reconstruct: RECONSTRUCT_AUTO solver: SOLVER_AUTO } }");
  EXPECT_EQ(job.DebugString(), expected.DebugString());
  EXPECT_EQ(with_defaults(chain("group: 'SU(4)' algorithm: ALGORITHM_METROPOLIS")).generate().hits(), 16);
  EXPECT_FALSE(with_defaults(chain("start_file: 'a'")).generate().has_start());
  EXPECT_EQ(with_defaults(five_files()).input().last(), 4);
}

TEST(WithDefaults, ChangesNothingTheSecondTime) {
  const std::string steps = "step { gauge_fix {} } step { random_gauge {} } step { invert { " + kFermion +
                            " } } "
                            "step { name: 'a' gauge_fix { method: METHOD_OVERRELAXATION } } step { smear {} } "
                            "step { name: 'b' smear { method: METHOD_HYP } } step { flow { times: 1 } } step { save { "
                            "format: FORMAT_MILC } }";
  for (const v1::Job& job :
       {chain("", steps), chain("action: ACTION_DBW2 beta_adjoint: 1", "step { gluon_propagator { beta: 1 } }"),
        chain("start_file: 'a' keep: false algorithm: ALGORITHM_METROPOLIS"), five_files("first: 2", steps)}) {
    EXPECT_EQ(with_defaults(with_defaults(job)).DebugString(), with_defaults(job).DebugString());
  }
}

TEST(WithDefaults, KnowsTheGroups) {
  EXPECT_EQ(with_defaults(chain("group: ' su (2)'")).generate().group(), "SU(2)");
  for (const std::string group : {"SU(5)", "SU(6)", "U(1)", "U(6)"}) {
    EXPECT_EQ(with_defaults(chain("group: '" + group + "'")).generate().group(), group);
  }
  for (const std::string group : {"SU(7)", "SU(1)", "U(7)", "G2"}) {
    EXPECT_THAT(five_files("group: '" + group + "'"), IsRefusedAt("input.group", "not valid"));
  }
}

TEST(WithDefaults, NeedsOneSource) {
  EXPECT_THAT(v1::Job(), IsRefusedAt("", "[generate] or [input]"));
  EXPECT_THAT(chain("", "input { files: 'a' }"), IsRefusedAt("input", "one source"));
}

TEST(WithDefaults, AppliesTheSchemasRules) {
  EXPECT_THAT(parse_job("generate { lattice: [4, 4, 4, 4] }"), IsRefusedAt("generate.beta", "missing"));
  EXPECT_THAT(on_lattice("[4, 4, 4]"), IsRefusedAt("generate.lattice", "4 elements"));
  EXPECT_THAT(on_lattice("[4, -4, -4, 4]"), IsRefusedAt("generate.lattice", "at least 2, not -4"));
  EXPECT_THAT(chain("streams: 10001"), IsRefusedAt("generate.streams", "at most 10000"));
  EXPECT_THAT(with_step("gauge_fix { alpha: 0 }"), IsRefusedAt("step.0.alpha", "above 0"));
  EXPECT_THAT(with_step("gauge_fix { alpha: nan }"), IsRefusedAt("step.0.alpha", "finite"));
  EXPECT_THAT(with_step("gauge_fix { tolerance: inf }"), IsRefusedAt("step.0.tolerance", "finite"));
  EXPECT_THAT(with_step("invert { fermion { mass: 1 } }"), IsRefusedAt("step.0.fermion.action", "missing"));
  EXPECT_THAT(with_step(""), IsRefusedAt("step.0.kind", "missing"));
}

TEST(WithDefaults, RefusesWhatANewerClientAdded) {
  v1::Job job = with_step("gauge_fix {}");
  job.mutable_step(0)->mutable_gauge_fix()->mutable_unknown_fields()->AddVarint(99, 1);
  EXPECT_THAT(job, IsRefusedAt("step.0", kUnsupported));
  job = chain();
  // Field 5, the algorithm, with the value 77.
  ASSERT_TRUE(job.mutable_generate()->MergeFromString("\x28\x4d"));
  EXPECT_THAT(job, IsRefusedAt("generate.algorithm", kUnsupported));
}

TEST(WithDefaults, RefusesKeysThatWouldBeIgnored) {
  EXPECT_THAT(chain("hits: 4"), IsRefusedAt("generate.hits", "ignored"));
  EXPECT_THAT(chain("start: START_COLD start_file: 'a'"), IsRefusedAt("generate.start", "ignored"));
  EXPECT_THAT(chain("keep: false keep_every: 2"), IsRefusedAt("generate.keep_every", "ignored"));
  EXPECT_THAT(with_step("invert { source { seed: 2 } " + kFermion + " }"),
              IsRefusedAt("step.0.source.seed", "ignored"));
}

TEST(WithDefaults, HoldsAJobToItsLimits) {
  EXPECT_NO_THROW(with_defaults(on_lattice("[512, 512, 512, 512]")));
  EXPECT_THAT(on_lattice("[512, 512, 512, 514]"), IsRefusedAt("generate.lattice", "too large"));
  EXPECT_THAT(chain("configurations: 10000000 streams: 2"), IsRefusedAt("generate.configurations", "streams"));
  EXPECT_NO_THROW(with_defaults(chain("thermalize: 294967295 configurations: 5 separation: 1000000000")));
  EXPECT_THAT(chain("thermalize: 294967296 configurations: 5 separation: 1000000000"),
              IsRefusedAt("generate.configurations", "updates"));
  v1::Job job = five_files();
  for (int i = 0; i < 20'000; ++i) job.mutable_input()->add_files("a");
  EXPECT_THAT(job, IsRefusedAt("input.files", "at most 20000"));
  job = chain();
  for (int i = 0; i <= 1000; ++i) job.add_step()->mutable_plaquette();
  EXPECT_THAT(job, IsRefusedAt("step", "at most 1000"));
}

TEST(WithDefaults, KeepsStepsInsideTheLattice) {
  const auto invert = [](const std::string& source) { return with_step("invert { " + kFermion + source + " }"); };
  EXPECT_NO_THROW(with_defaults(with_step("wilson_loops { max_r: 4 max_t: 10 }")));
  EXPECT_THAT(with_step("wilson_loops { max_r: 5 }"), IsRefusedAt("step.0.max_r", "4, not 5"));
  EXPECT_THAT(with_step("wilson_loops { max_t: 11 }"), IsRefusedAt("step.0.max_t", "10, not 11"));
  EXPECT_THAT(with_defaults(invert("source { position: [3, 5, 7, 9] }")).step(0).invert().source().position(),
              ElementsAre(3, 5, 7, 9));
  EXPECT_THAT(invert("source { position: [3, 5, 8, 9] }"), IsRefusedAt("step.0.source.position", "outside"));
  EXPECT_THAT(with_step("invert { fermion { action: ACTION_STAGGERED mass: 1 boundary: [1, 1, 1, 0] } }"),
              IsRefusedAt("step.0.fermion.boundary", "1 or -1"));
}

TEST(WithDefaults, TakesTheRectanglesWeightFromTheActionUnlessGiven) {
  EXPECT_EQ(with_defaults(chain("action: ACTION_SYMANZIK")).generate().c1(), -1.0 / 12);
  EXPECT_EQ(with_defaults(chain("action: ACTION_IWASAKI")).generate().c1(), -0.331);
  EXPECT_EQ(with_defaults(chain("action: ACTION_DBW2")).generate().c1(), -1.4067);
  EXPECT_EQ(with_defaults(chain("action: ACTION_DBW2 c1: -1")).generate().c1(), -1);
  EXPECT_NO_THROW(with_defaults(on_lattice("[3, 3, 5, 4] c1: -1")));
  EXPECT_NO_THROW(with_defaults(on_lattice("[2, 3, 5, 4]")));
  EXPECT_THAT(on_lattice("[4, 4, 4, 2] action: ACTION_IWASAKI"), IsRefusedAt("generate.lattice", "rectangles"));
}

TEST(WithDefaults, SamplesTheAdjointTermByMetropolis) {
  const v1::Generate generate = with_defaults(chain("beta_adjoint: -2")).generate();
  EXPECT_EQ(generate.algorithm(), v1::Generate::ALGORITHM_METROPOLIS);
  EXPECT_EQ(generate.hits(), 9);
  EXPECT_THAT(chain("beta_adjoint: 2 algorithm: ALGORITHM_HEATBATH"), IsRefusedAt("generate.algorithm", "adjoint"));
  EXPECT_THAT(chain("beta_adjoint: 2 group: 'u(1)'"), IsRefusedAt("generate.beta_adjoint", "ignored"));
}

TEST(WithDefaults, InvertsOnlyForSmallSpecialGroupsOnEvenExtents) {
  const std::string invert = "step { invert { " + kFermion + " } }";
  EXPECT_NO_THROW(with_defaults(chain("group: 'SU(4)'", invert)));
  EXPECT_THAT(chain("group: 'SU(5)'", invert), IsRefusedAt("step.0.kind", "not SU(5)"));
  EXPECT_THAT(five_files("group: 'U(3)'", invert), IsRefusedAt("step.0.kind", "not U(3)"));
  EXPECT_THAT(parse_job("generate { beta: 6 lattice: [4, 4, 5, 4] } " + invert), IsRefusedAt("step.0.kind", "even"));
}

TEST(WithDefaults, GivesGaugeFixingOnlyTheKeysOfItsMethod) {
  const auto fix = [](const std::string& keys) { return with_step("gauge_fix { " + keys + " }"); };
  const v1::GaugeFix fourier = with_defaults(fix("")).step(0).gauge_fix();
  const v1::GaugeFix local = with_defaults(fix("method: METHOD_OVERRELAXATION")).step(0).gauge_fix();
  EXPECT_TRUE(fourier.has_alpha() && !fourier.has_omega());
  EXPECT_TRUE(local.has_omega() && !local.has_alpha());
  EXPECT_THAT(fix("omega: 1.7"), IsRefusedAt("step.0.omega", "ignored"));
  EXPECT_THAT(fix("method: METHOD_OVERRELAXATION alpha: 0.08"), IsRefusedAt("step.0.alpha", "ignored"));
  EXPECT_THAT(fix("seed: 2"), IsRefusedAt("step.0.seed", "ignored"));
  EXPECT_THAT(fix("precision: PRECISION_SINGLE"), IsRefusedAt("step.0.tolerance", "double_single"));
  EXPECT_NO_THROW(
      with_defaults(fix("precision: PRECISION_SINGLE tolerance: 1e-11 reconstruct: RECONSTRUCT_12 copies: 2 seed: 2")));
  EXPECT_THAT(chain("group: 'U(3)'", "step { gauge_fix { reconstruct: RECONSTRUCT_12 } }"),
              IsRefusedAt("step.0.reconstruct", "SU(3)"));
}

TEST(WithDefaults, GivesSmearingOneWeightForEachLevel) {
  const auto smear = [](const std::string& keys) { return with_step("smear { " + keys + " }"); };
  const auto filled = [&](const std::string& keys) { return v1::Smear(with_defaults(smear(keys)).step(0).smear()); };
  EXPECT_THAT(filled("").alpha(), ElementsAre());
  EXPECT_THAT(filled("method: METHOD_APE").alpha(), ElementsAre(0.5));
  EXPECT_THAT(filled("method: METHOD_HYP").alpha(), ElementsAre(0.75, 0.6, 0.3));
  EXPECT_THAT(filled("method: METHOD_HYP directions: DIRECTIONS_SPATIAL").alpha(), ElementsAre(0.6, 0.3));
  EXPECT_FALSE(filled("method: METHOD_APE").has_rho());
  EXPECT_THAT(smear("alpha: 0.5"), IsRefusedAt("step.0.alpha", "ignored"));
  EXPECT_THAT(smear("method: METHOD_APE rho: 0.1"), IsRefusedAt("step.0.rho", "ignored"));
  EXPECT_THAT(smear("method: METHOD_HYP alpha: 0.5"), IsRefusedAt("step.0.alpha", "three levels"));
}

TEST(WithDefaults, FlowsToRisingMultiplesOfTheStep) {
  const auto flow = [](const std::string& keys) { return with_step("flow { " + keys + " }"); };
  EXPECT_NO_THROW(with_defaults(flow("times: [0, 0.07, 0.29, 99999.99, 100000]")));
  EXPECT_THAT(flow("times: 0.015"), IsRefusedAt("step.0.times", "multiples"));
  EXPECT_THAT(flow("times: [0.3, 0.30000000000000004]"), IsRefusedAt("step.0.times", "rise"));
  EXPECT_THAT(flow("times: 100000.01"), IsRefusedAt("step.0.times", "10^7"));
  EXPECT_THAT(flow("step: 1e-300 times: 1e300"), IsRefusedAt("step.0.times", "10^7"));
  v1::Job job = flow("");
  for (int i = 0; i <= 10'000; ++i) job.mutable_step(0)->mutable_flow()->add_times(i);
  EXPECT_THAT(job, IsRefusedAt("step.0.times", "at most 10000"));
}

TEST(WithDefaults, NeedsACouplingForTheGluonPropagator) {
  const std::string step = "step { gluon_propagator {} }";
  EXPECT_EQ(with_defaults(chain("", step)).step(0).gluon_propagator().beta(), 6);
  EXPECT_THAT(five_files("", step), IsRefusedAt("step.0.beta", "a file"));
  EXPECT_THAT(parse_job("generate { beta: 0 lattice: [4, 4, 4, 4] } " + step), IsRefusedAt("step.0.beta", "beta = 0"));
}

TEST(WithDefaults, SavesOnlyWhatAFormatHolds) {
  const auto save = [](const std::string& group, const std::string& format) {
    return chain("group: '" + group + "'", "step { save { format: FORMAT_" + format + " } }");
  };
  EXPECT_EQ(with_defaults(save("SU(3)", "MILC")).step(0).save().precision(), v1::Save::PRECISION_SINGLE);
  EXPECT_EQ(with_defaults(save("SU(5)", "NERSC")).step(0).save().precision(), v1::Save::PRECISION_DOUBLE);
  for (const char* format : {"ILDG", "HDF5"}) EXPECT_NO_THROW(with_defaults(save("U(1)", format)));
  for (const char* format : {"NERSC", "SCIDAC"})
    EXPECT_THAT(save("U(3)", format), IsRefusedAt("step.0.format", "SU(N)"));
  for (const char* format : {"MILC", "OPENQCD"})
    EXPECT_THAT(save("SU(2)", format), IsRefusedAt("step.0.format", "SU(3)"));
  EXPECT_THAT(save("SU(3)", "MILC precision: PRECISION_DOUBLE"), IsRefusedAt("step.0.precision", "single"));
  EXPECT_THAT(save("SU(3)", "OPENQCD precision: PRECISION_SINGLE"), IsRefusedAt("step.0.precision", "double"));
  EXPECT_THAT(parse_job("generate { beta: 6 lattice: [4, 4, 5, 4] } step { save { format: FORMAT_OPENQCD } }"),
              IsRefusedAt("step.0.format", "even"));
}

TEST(WithDefaults, SelectsOnlyFilesThatExist) {
  EXPECT_THAT(five_files("last: 5"), IsRefusedAt("input.last", "0 to 4"));
  EXPECT_THAT(five_files("first: 3 last: 2"), IsRefusedAt("input.first", "number 2"));
  EXPECT_THAT(parse_job("input { files: 'a' }"), IsRefusedAt("input.lattice", "missing"));
}

TEST(WithDefaults, AllowsOnlyNamesThatResultsCanHold) {
  const auto named = [](const std::string& name) {
    v1::Job job = with_step("plaquette {}");
    job.mutable_step(0)->set_name(name);
    return job;
  };
  EXPECT_EQ(with_defaults(named("β = 6.0 'a'")).step(0).name(), "β = 6.0 'a'");
  for (const char* name : {"", ".", "generate", "a/b", "a\nb", "\xc2\x9b", "\xff", "\xe2\x82", "\xc0\xaf"}) {
    EXPECT_THAT(named(name), IsRefusedAt("step.0.name", "must"));
  }
  EXPECT_THAT(named(std::string(201, 'a')), IsRefusedAt("step.0.name", "200 bytes"));
  EXPECT_THAT(chain("", "name: '" + std::string(201, 'a') + "'"), IsRefusedAt("name", "200 bytes"));
  EXPECT_THAT(chain("", "step { plaquette {} } step { plaquette {} }"), IsRefusedAt("step.1.name", "own name"));
}

}  // namespace
}  // namespace quarry

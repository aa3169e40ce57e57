// What the coordinator learns of a step from its definition.
#include "common/job/step_definition.h"

#include "common/job/admission.h"
#include "common/job/dependencies.h"
#include "common/job/facts.h"
#include "tests/common/job_text.h"

namespace quarry {
namespace {

TEST(StepDefinition, IsADifferentOneForEachKind) {
  const auto& kinds = *v1::Step::descriptor()->FindOneofByName("kind");
  std::set<const StepDefinition*> definitions{&definition_of(v1::Step())};
  for (int i = 0; i < kinds.field_count(); ++i) {
    v1::Step step;
    v1::Step::GetReflection()->MutableMessage(&step, kinds.field(i));
    EXPECT_TRUE(definitions.insert(&definition_of(step)).second) << kinds.field(i)->name();
  }
}

TEST(StepDefinition, NamesTheStepsThatAResultDependsOn) {
  const std::string quark = "{ fermion { action: ACTION_STAGGERED mass: 1 } } } ";
  const v1::Job job = with_defaults(chain(
      "", "step { smear {} } step { photon {} } step { eigenvalues " + quark + "step { name: 'a' invert " + quark +
              "step { name: 'b' invert " + quark + "step { contract { quarks: ['b', 'b'] } } step { plaquette {} }"));
  EXPECT_THAT(dependencies_of(job, 4), testing::ElementsAre(0, 1, 2));
  EXPECT_THAT(dependencies_of(job, 5), testing::ElementsAre(0, 1, 2, 4));
  EXPECT_THAT(dependencies_of(job, 6), testing::ElementsAre(0));
}

TEST(StepDefinition, NamesTheFileThatAStepReads) {
  v1::Job job =
      with_defaults(chain("", "step { photon { file: 'a' } } step { name: 'drawn' photon {} } step { save {} }"));
  EXPECT_THAT(step_files(job), testing::ElementsAre("a"));
  for (v1::Step& step : *job.mutable_step()) rename_file(step, {{"a", "blob"}});
  EXPECT_THAT(step_files(job), testing::ElementsAre("blob"));
}

TEST(StepDefinition, DependsOnTheGridWhereThereIsAnFft) {
  const auto depends_on_grid = [](const std::string& keys) {
    const v1::Step step = with_defaults(chain("", "step { " + keys + " }")).step(0);
    return definition_of(step).depends_on_grid(step);
  };
  for (const char* keys : {"gauge_fix {}", "gluon_propagator {}", "photon {}"}) {
    EXPECT_TRUE(depends_on_grid(keys)) << keys;
  }
  for (const char* keys : {"plaquette {}", "photon { file: 'a' }"}) {
    EXPECT_FALSE(depends_on_grid(keys)) << keys;
  }
}

TEST(StepDefinition, RefusesOpenBoundariesAndNamesTheStepsThatTakeThem) {
  const auto check = [](const std::string& steps) {
    require_open_boundaries_known(with_defaults(five_files("", steps)), "a");
  };
  EXPECT_NO_THROW(check("step { random_gauge {} } step { plaquette {} } step { save {} }"));
  EXPECT_THAT([&] { check("step { smear {} }"); },
              testing::ThrowsMessage<BadInput>(testing::HasSubstr("only plaquette, random_gauge")));
}

}  // namespace
}  // namespace quarry

// A U(1) field for charged quarks, which is read from a file or drawn.
#include "common/job/refuse.h"
#include "common/job/step_definition.h"

namespace quarry {
namespace {

/// One real number for each direction.
constexpr std::uint64_t kPhotonBytesPerSite = 32;

struct PhotonStep final : StepDefinition {
  void fill_and_check(v1::Step& step, const v1::Step& given, const StepInJob& where) const override {
    if (!step.photon().has_file()) return;
    if (given.photon().has_seed())
      refuse(where.key("seed"), "would be ignored, as there is a file; remove one of them");
    step.mutable_photon()->clear_seed();
  }

  StepMemory memory(const v1::Step& /*step*/, const SiteBytes& /*bytes*/) const override {
    return {.scratch = 2 * kPhotonBytesPerSite, .kept_to_the_end = kPhotonBytesPerSite};
  }

  const char* file_key() const override { return "file"; }
  bool depends_on_grid(const v1::Step& step) const override { return step.photon().has_seed(); }
  bool sets_photon_field() const override { return true; }
};

}  // namespace

const StepDefinition& photon_definition() {
  static const PhotonStep definition;
  return definition;
}

}  // namespace quarry

// The plaquette, the link trace and the Polyakov loop.
#include "common/job/step_definition.h"

namespace quarry {
namespace {

struct PlaquetteStep final : StepDefinition {
  bool supports_open_boundaries() const override { return true; }

  StepMemory memory(const v1::Step& /*step*/, const SiteBytes& bytes) const override {
    return {.scratch = 2 * bytes.matrix};
  }
};

}  // namespace

const StepDefinition& plaquette_definition() {
  static const PlaquetteStep definition;
  return definition;
}

}  // namespace quarry

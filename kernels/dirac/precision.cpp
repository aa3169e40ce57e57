#include "kernels/dirac/precision.h"

namespace quarry {
namespace {

/// Rounded links err by about m^(-3/2) of a solve's residual. Below this mass, 16 bits cost more iterations than they
/// save time.
constexpr double kLeastMassFor16Bits = 0.004;

}  // namespace

LinkForm fastest_staggered_form(int colours, double mass) {
  // On a CPU, expanding a link costs more than reading it.
  return {mass >= kLeastMassFor16Bits ? Storage::fixed16 : Storage::float32,
          colours == 3 && device::is_gpu() ? kCayleyLink : kWholeLink};
}

LinkForm fastest_wilson_form(int colours, int slices) {
  // Each slice would expand the links again, and with several, spinors are most of the traffic.
  return {Storage::float32, colours == 3 && slices == 1 && device::is_gpu() ? kCayleyLink : kWholeLink};
}

std::vector<LinkForm> forms_to_try(const SolverPrecision& precision, const LinkForm& fastest) {
  std::vector<LinkForm> forms{{precision.storage.value_or(fastest.storage), precision.reals.value_or(fastest.reals)}};
  const auto add = [&](Storage storage) {
    if (forms.back() != LinkForm{storage}) forms.push_back({storage});
  };
  add(precision.storage.value_or(Storage::float32));
  add(precision.storage.value_or(Storage::float64));
  return forms;
}

}  // namespace quarry

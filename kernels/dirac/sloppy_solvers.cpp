#include "kernels/dirac/sloppy_solvers.h"

#include "kernels/solver/bicgstab.h"
#include "kernels/solver/conjugate_gradient.h"
#include "kernels/solver/mixed_precision.h"

namespace quarry {
namespace {

template <class Method>
MixedPrecision::Stage stage_of(const OperatorInFormat& a, const LinkFormat& format) {
  return {[a, format] { return std::make_unique<Method>(a(format)); }, format == LinkFormat{}};
}

/// Returns roughly the reduction of the squared residual down to which the true residual follows the recursive one.
double reach_of(LinkStorage storage) {
  if (storage == LinkStorage::float64) return kDeepestReduction;
  return storage == LinkStorage::float32 ? 1e-10 : 1e-6;
}

}  // namespace

std::vector<LinkFormat> formats_to_try(const SolverPrecision& precision, const LinkFormat& fastest) {
  std::vector<LinkFormat> formats{
      {precision.storage.value_or(fastest.storage), precision.reals.value_or(fastest.reals)}};
  for (const LinkStorage next : {LinkStorage::float32, LinkStorage::float64}) {
    const LinkFormat format{precision.storage.value_or(next)};
    if (formats.back() != format) formats.push_back(format);
  }
  return formats;
}

SolverPtr mixed_cg(const OperatorInFormat& a, const std::vector<LinkFormat>& formats, OperatorPtr deflation) {
  std::vector<MixedPrecision::Stage> stages;
  stages.reserve(formats.size());
  for (const LinkFormat& format : formats) stages.push_back(stage_of<ConjugateGradient>(a, format));
  return std::make_shared<MixedPrecision>(a({}), std::move(stages), std::move(deflation));
}

SolverPtr mixed_bicgstab(const OperatorInFormat& a, const LinkFormat& format) {
  MixedPrecision::Stage stage = stage_of<BiCgStab>(a, format);
  stage.restart_reduction = reach_of(format.storage);
  return std::make_shared<MixedPrecision>(a({}), std::vector{stage});
}

}  // namespace quarry

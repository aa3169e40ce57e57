#include "kernels/dirac/sloppy_solvers.h"

#include "kernels/solver/bicgstab.h"
#include "kernels/solver/block_cg.h"
#include "kernels/solver/conjugate_gradient.h"
#include "kernels/solver/mixed_precision.h"

namespace quarry {
namespace {

template <class Method>
MixedPrecision::Stage stage_of(const OperatorInFormat& a, const LinkFormat& format) {
  return {[a, format] { return std::make_unique<Method>(a(format)); }, format == LinkFormat{}};
}

/// Returns roughly the reduction of the squared residual down to which the true residual follows the recursive one.
double reach_of(const LinkFormat& format) {
  if (format.storage == LinkStorage::float64) return kDeepestReduction;
  return format.storage == LinkStorage::fixed16 || format.has_16_bit_vectors ? 1e-6 : 1e-10;
}

}  // namespace

std::vector<LinkFormat> formats_to_try(const SolverPrecision& precision, const LinkFormat& fastest) {
  std::vector<LinkFormat> formats{
      {precision.storage.value_or(fastest.storage), precision.reals.value_or(fastest.reals),
       precision.storage ? precision.storage == LinkStorage::fixed16 : fastest.has_16_bit_vectors}};
  for (const LinkStorage next : {LinkStorage::float32, LinkStorage::float64}) {
    const LinkFormat format{precision.storage.value_or(next)};
    if (formats.back() != format) formats.push_back(format);
  }
  return formats;
}

SolverPtr mixed_cg(const OperatorInFormat& a, const std::vector<LinkFormat>& formats, OperatorPtr deflation,
                   CgVariant variant) {
  std::vector<MixedPrecision::Stage> stages;
  if (variant == CgVariant::block) stages.push_back(stage_of<BlockCg>(a, formats.front()));
  for (const LinkFormat& format : formats) {
    const bool has_polynomial =
        variant != CgVariant::plain && (formats.size() == 1 || &format != &formats.back()) && device::is_gpu();
    stages.push_back(has_polynomial ? stage_of<PolynomialCg>(a, format) : stage_of<ConjugateGradient>(a, format));
  }
  return std::make_shared<MixedPrecision>(a({}), std::move(stages), std::move(deflation));
}

SolverPtr mixed_bicgstab(const OperatorInFormat& a, const LinkFormat& format) {
  MixedPrecision::Stage stage = stage_of<BiCgStab>(a, format);
  stage.restart_reduction = reach_of(format);
  return std::make_shared<MixedPrecision>(a({}), std::vector{stage});
}

}  // namespace quarry

#include "kernels/gauge/sweep_kernel.h"

namespace quarry {
namespace {

template <int N>
struct Reflection {
  SITE void operator()(Matrix<N>& link, const Matrix<N>& staples, Bits /*sites*/, int /*mu*/) const {
    rotate_in_subgroups(link, staples, [](const Quaternion& w, int /*subgroup*/) {
      const Pack length2 = norm2(w);
      return select(length2 > kVanishing, (1 / length2) * (adjoint(w) * adjoint(w)), unit_quaternion());
    });
  }
};

}  // namespace

void overrelaxation_sweep(GaugeField& u) {
  with_colours(u.colours(), [&](auto n) { sweep<n>(u, Reflection<n>{}); });
}

}  // namespace quarry

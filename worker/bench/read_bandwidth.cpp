#include "worker/bench/read_bandwidth.h"

#include "kernels/field/kernel.h"

namespace quarry::bench {

void read_field(Field& field) {
  const auto numbers = view<Complex<>>(field);
  for_each_pack(
      field.packs(), 1, SITE_LAMBDA(unsigned pack, unsigned) {
        Complex<> sum{};
        UNROLL for (int c = 0; c < kReadComponents; ++c) sum = sum + numbers.load(pack, 0, c);
        // The condition is never true, but the compiler cannot know that, and so must keep the loads.
        if (any(sum.re + sum.im != 0)) numbers.store(sum, pack);
      });
}

}  // namespace quarry::bench

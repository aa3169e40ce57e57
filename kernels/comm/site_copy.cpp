#include "kernels/comm/site_copy.h"

#include "kernels/device/loop.h"
#include "kernels/device/view.h"

namespace quarry {
namespace {

constexpr unsigned kAhead = 16;

template <class P, class Real>
void copy_numbers(const PackArray& packs, const unsigned* slots, unsigned count, const FlatSites& flat, bool outwards) {
  const auto field = view<Complex<P>>(packs);
  const int distinct = packs.packing().distinct_lanes;
  for_each_index(
      count, packs.rhs_count(), SITE_LAMBDA(unsigned i, unsigned rhs) {
        const unsigned slot = slots[i];
        const int lane = slot % kLanes<P>;
        Complex<P>* packed = field.address(slot / kLanes<P>, rhs, 0);
        // Sites in the order of x lie in scattered packs, which a CPU does not foresee.
        const unsigned later = slots[kOnGpu || i + kAhead >= count ? i : i + kAhead] / kLanes<P>;
        auto* number =
            static_cast<Number<Real>*>(flat.data) + i * flat.site_stride + rhs * field.components * flat.number_stride;
        for (unsigned c = 0; c < field.components; ++c, packed += kInterleaved, number += flat.number_stride) {
          field.prefetch(later, rhs, c);
          auto* re = reinterpret_cast<Scalar<P>*>(&packed->re);
          auto* im = reinterpret_cast<Scalar<P>*>(&packed->im);
          if (outwards) {
            *number = {static_cast<Real>(re[lane]), static_cast<Real>(im[lane])};
            continue;
          }
          // Other threads write the other lanes.
          const Number<Real> value = *number;
          for (int copy = lane; copy < kLanes<P>; copy += kOnGpu ? 1 : distinct) {
            re[copy] = static_cast<Scalar<P>>(value.re);
            im[copy] = static_cast<Scalar<P>>(value.im);
          }
        }
      });
}

void copy_sites(const PackArray& packs, const unsigned* slots, unsigned count, const FlatSites& flat, bool outwards) {
  with_pack(packs.precision(), [&]<class P>(P) {
    with_pack(flat.precision,
              [&]<class Flat>(Flat) { copy_numbers<P, Scalar<Flat>>(packs, slots, count, flat, outwards); });
  });
}

}  // namespace

void copy_sites_out(const PackArray& from, const unsigned* slots, unsigned count, const FlatSites& to) {
  copy_sites(from, slots, count, to, true);
}

void copy_sites_in(const FlatSites& from, const unsigned* slots, unsigned count, PackArray& to) {
  copy_sites(to, slots, count, from, false);
}

}  // namespace quarry

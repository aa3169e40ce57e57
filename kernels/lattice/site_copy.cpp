#include "kernels/lattice/site_copy.h"

#include "kernels/lattice/kernel.h"

namespace quarry {
namespace {

template <bool Outwards>
void copy_sites(const PackArray& packs, const unsigned* slots, unsigned count, const FlatSites& flat) {
  const auto field = view<Complex>(packs);
  auto* const numbers = static_cast<Number*>(flat.data);
  const std::size_t site_stride = flat.site_stride;
  const std::size_t number_stride = flat.number_stride;
  for_each_index(
      count, packs.depth(), SITE_LAMBDA(unsigned i, unsigned source) {
        const unsigned slot = slots[i];
        const int lane = slot % kLanes;
        Complex* packed = field.address(slot / kLanes, source, 0);
        Number* number = numbers + i * site_stride + source * field.components * number_stride;
        for (unsigned c = 0; c < field.components; ++c, packed += kInterleaved, number += number_stride) {
          if (Outwards) {
            *number = {lane_of(packed->re, lane), lane_of(packed->im, lane)};
          } else {
            // Other threads write the other lanes.
            const Number value = *number;
            reinterpret_cast<double*>(&packed->re)[lane] = value.re;
            reinterpret_cast<double*>(&packed->im)[lane] = value.im;
          }
        }
      });
}

}  // namespace

void copy_sites_out(const PackArray& from, const unsigned* slots, unsigned count, const FlatSites& to) {
  copy_sites<true>(from, slots, count, to);
}

void copy_sites_in(const FlatSites& from, const unsigned* slots, unsigned count, PackArray& to) {
  copy_sites<false>(to, slots, count, from);
}

}  // namespace quarry

#include "kernels/field/kernel.h"
#include "kernels/field/random.h"

namespace quarry {
namespace {

void fill_noise(Field& field, const Noise& noise, bool gaussian) {
  const auto out = view<Complex<>>(field);
  const auto sites = view_sites(field);
  for_each_pack(
      field.packs(), field.rhs_count(), SITE_LAMBDA(unsigned pack, unsigned rhs) {
        for (unsigned c = 0; c < out.components; ++c) {
          const SiteRandom<> random({noise.key, noise.purpose, noise.update + rhs}, sites.indices(pack),
                                    c % kRandomDirections);
          const unsigned draw = c / kRandomDirections;
          out.store(gaussian ? random.gaussian(draw) : random.z2(draw), pack, rhs, c);
        }
      });
}

}  // namespace

void fill_z2_noise(Field& field, const Noise& noise) { fill_noise(field, noise, false); }
void fill_gaussian_noise(Field& field, const Noise& noise) { fill_noise(field, noise, true); }

}  // namespace quarry

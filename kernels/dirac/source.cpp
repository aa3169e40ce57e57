#include "kernels/dirac/source.h"

#include "kernels/field/kernel.h"
#include "kernels/field/random.h"

namespace quarry {
namespace {

SITE Complex<> z2_noise(const SiteRandom<>& random, unsigned draw = 0) {
  const auto u = random.uniforms(draw);
  const Doubles size = splat(std::numbers::sqrt2 / 2);
  return {u.at[0] < 0.5 ? size : -size, u.at[1] < 0.5 ? size : -size};
}

SITE Complex<> weight_on_slice(const QuarkSource& source, Words sites, std::uint64_t position) {
  const SiteRandom<> random({source.key, Purpose::source}, &sites);
  switch (source.shape) {
    case QuarkSource::Shape::point:
      return {sites == position ? splat(1) : Doubles{}, Doubles{}};
    case QuarkSource::Shape::wall:
      return {splat(1), Doubles{}};
    case QuarkSource::Shape::z2:
      return z2_noise(random);
    default:
      return random.gaussian(0);
  }
}

void fill_noise(Field& field, const Noise& noise, bool gaussian) {
  const auto out = view<Complex<>>(field);
  const auto sites = view(field.lattice());
  for_each_pack(
      field.packs(), field.rhs_count(), SITE_LAMBDA(unsigned pack, unsigned s) {
        for (unsigned c = 0; c < out.components; ++c) {
          const SiteRandom<> random({noise.key, noise.purpose, noise.update + s}, sites.indices(pack),
                                    c % kRandomDirections);
          const unsigned draw = c / kRandomDirections;
          out.store(gaussian ? random.gaussian(draw) : z2_noise(random, draw), pack, s, c);
        }
      });
}

}  // namespace

void fill_z2_noise(Field& field, const Noise& noise) { fill_noise(field, noise, false); }
void fill_gaussian_noise(Field& field, const Noise& noise) { fill_noise(field, noise, true); }

void fill_source(Field& field, const QuarkSource& source, int first) {
  const auto out = view<Complex<>>(field);
  const auto sites = view(field.lattice());
  const std::uint64_t position = index_of(source.position, field.lattice().extents());
  for_each_pack(
      field.packs(), out.components, SITE_LAMBDA(unsigned pack, unsigned s) {
        const Mask<Doubles> on_slice = sites.coordinate(pack, kTime) == static_cast<double>(source.position[kTime]);
        const Complex<> w = any(on_slice)
                                ? select(on_slice, weight_on_slice(source, *sites.indices(pack), position), Complex<>{})
                                : Complex<>{};
        for (unsigned c = 0; c < out.components; ++c) out.store(c == s ? w : Complex<>{}, pack, first + s, c);
      });
}

}  // namespace quarry

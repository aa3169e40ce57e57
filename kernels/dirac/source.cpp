#include "kernels/dirac/source.h"

#include "kernels/field/kernel.h"
#include "kernels/field/random.h"

namespace quarry {
namespace {

SITE Complex<> weight_on_slice(const QuarkSource& source, Words sites, std::uint64_t position) {
  const SiteRandom<> random({source.key, Purpose::source}, &sites);
  switch (source.shape) {
    case QuarkSource::Shape::point:
      return {sites == position ? splat(1) : Doubles{}, Doubles{}};
    case QuarkSource::Shape::wall:
      return {splat(1), Doubles{}};
    case QuarkSource::Shape::z2:
      return random.z2(0);
    default:
      return random.gaussian(0);
  }
}

}  // namespace

void fill_source(Field& field, const QuarkSource& source, int first) {
  const auto out = view<Complex<>>(field);
  const auto sites = view_sites(field);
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

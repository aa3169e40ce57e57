// Kernels that treat all of a site's numbers alike, in any storage. They see each site as a few equal parts, whose type
// has the functions decoded() and encoded() of device/fixed16.h.
#pragma once

#include <type_traits>

#include "kernels/device/fixed16.h"
#include "kernels/field/kernel.h"
#include "kernels/field/per_rhs.h"

namespace quarry {

/// Calls work(std::type_identity<Part>{}) for a field in 16 bits. A part is a colour vector or a spinor.
template <class Work>
void with_fixed16_part(const Field& field, const Work& work) {
  const auto offer = [&]<int N>(std::integral_constant<int, N> /*colours*/) {
    if (field.type().kind() == SiteType::Kind::spinor) return work(std::type_identity<Fixed16<kSpins * N, 2>>{});
    work(std::type_identity<Fixed16<N>>{});
  };
  if (field.colours() == 2) return offer(std::integral_constant<int, 2>{});
  if (field.colours() == 3) return offer(std::integral_constant<int, 3>{});
  offer(std::integral_constant<int, 4>{});
}

/// The same for any field. In floating point a part has a few numbers, whose loads a GPU starts together.
template <class Work>
void with_part(const Field& field, const Work& work) {
  if (field.precision() == Precision::fixed16) return with_fixed16_part(field, work);
  with_pack(field.precision(), [&]<class P>(P) {
    if (field.components() % 3 == 0) return work(std::type_identity<ComplexArray<3, P>>{});
    if (field.components() % 2 == 0) return work(std::type_identity<ComplexArray<2, P>>{});
    work(std::type_identity<ComplexArray<1, P>>{});
  });
}

template <class Part>
unsigned parts_of(const Field& field) {
  return field.components() / View<Part>::kComponents;
}

template <class Body>
struct OnActiveParts {
  SITE void operator()(unsigned pack, unsigned item) const {
    if constexpr (kOnGpu) {
      body(pack, rhs_list.at[item / parts], item % parts);
    } else {
      for (unsigned part = 0; part < parts; ++part) body(pack, rhs_list.at[item], part);
    }
  }

  RhsList rhs_list;
  unsigned parts;
  Body body;
};

/// Calls body(pack, rhs, part) for the active right-hand sides.
template <class Body>
void for_each_part(const Field& field, const RhsMask& active, unsigned parts, const Body& body) {
  const RhsList rhs_list(active, field.rhs_count());
  for_each_pack(field.packs(), rhs_list.count * (kOnGpu ? parts : 1), OnActiveParts<Body>{rhs_list, parts, body});
}

/// The views of a few fields that one launch reads. A CPU can prefetch only so many streams from memory at once.
template <class Part>
struct FieldList {
  static constexpr std::size_t kMaxFields = 8;

  FieldList(const std::vector<const Field*>& fields, std::size_t first)
      : count(std::min(+kMaxFields, fields.size() - first)) {
    for (unsigned i = 0; i < count; ++i) at[i] = view<Part>(*fields[first + i]);
  }

  View<Part> at[kMaxFields]{};
  unsigned count;
};

}  // namespace quarry

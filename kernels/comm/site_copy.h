// Copies single sites between packs and a flat array of complex numbers in device memory.
#pragma once

#include <cstddef>

#include "kernels/device/pack_array.h"

namespace quarry {

/// Number n = rhs * components + component of the i-th site lies at data[i * site_stride + n * number_stride].
struct FlatSites {
  void* data;
  Precision precision;
  std::size_t site_stride;
  std::size_t number_stride = 1;
};

/// Copies the sites in `count` slots out of an array, or into it. `slots` is in device memory.
void copy_sites_out(const PackArray& from, const unsigned* slots, unsigned count, const FlatSites& to);
void copy_sites_in(const FlatSites& from, const unsigned* slots, unsigned count, PackArray& to);

}  // namespace quarry

// The Dslash of colour vectors:
//   (H psi)(x) = sum over the terms of V(x) psi(x + d) - B(x)† psi(x - d).
// With staggered signs in the links it is the staggered D. With those of a Laplacian it serves smearing. Collective.
#pragma once

#include "kernels/dirac/dslash_links.h"
#include "kernels/field/epilogue.h"

namespace quarry {

/// Whether the kernel for these links is built for vectors in 16 bits too.
constexpr bool has_staggered_dslash_in_16_bits(const LinkFormat& format) {
  return format.storage == LinkStorage::fixed16 && (format.reals == kWholeLink || format.reals == kCayleyLink);
}

void staggered_dslash(const DslashLinks& links, Field& out, const Field& in, const Epilogue& epilogue = {});

/// Returns the flops for each output site and each right-hand side.
inline double staggered_dslash_flops(const DslashLinks& links) {
  return 2.0 * links.colours() * (8.0 * links.colours() * links.terms() - 1);
}

}  // namespace quarry

// What a kernel sees of one of the TermLinks.
#pragma once

#include "kernels/fermion/term_links.h"
#include "kernels/lattice/kernel.h"

namespace quarry {

/// Its `components` are those of all terms in its field.
template <class T>
View<T> view(const TermLinks& links, int term) {
  View<T> numbers = view<T>(links.field_of(term));
  numbers.data += links.first_component(term);
  return numbers;
}

}  // namespace quarry

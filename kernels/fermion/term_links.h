// Where the links of a Hop's terms lie. On a CPU they share one field, so that a hop reads a single stream: with one
// for each term, a HISQ hop takes a quarter longer on Zen 3. On a GPU each term has a field.
#pragma once

#include <vector>

#include "kernels/lattice/field.h"

namespace quarry {

class TermLinks {
 public:
  /// Each term has so many complex numbers on a site. They start undefined.
  TermLinks(const Lattice& lattice, std::vector<int> numbers);

  [[nodiscard]] const Lattice& lattice() const { return fields_.front().lattice(); }
  [[nodiscard]] int count() const { return static_cast<int>(numbers_.size()); }
  [[nodiscard]] double bytes_per_site() const;

  /// A term's numbers start at first_component() of this field.
  [[nodiscard]] const Field& field_of(int term) const { return fields_.at(are_apart() ? term : 0); }
  [[nodiscard]] int first_component(int term) const;

  void replace(int term, Field links);

  /// Returns use(a field of this term alone).
  template <class Use>
  auto with_term(int term, const Use& use) const {
    return are_apart() ? use(field_of(term)) : use(copy_of(term));
  }

 private:
  [[nodiscard]] bool are_apart() const { return fields_.size() == numbers_.size(); }
  [[nodiscard]] Field copy_of(int term) const;

  std::vector<int> numbers_;
  std::vector<Field> fields_;
};

}  // namespace quarry

// The prolongator P, which maps a coarse field to a fine one, and its adjoint, the restriction. Collective.
//
// P has a column for each near-null vector, chirality and aggregate. A site's numbers on either lattice are those of
// positive chirality and then those of negative chirality, so P commutes with gamma_5. Fields are in single precision.
#pragma once

#include <optional>

#include "kernels/field/aggregates.h"
#include "kernels/field/field.h"
#include "kernels/field/per_rhs.h"

namespace quarry {

class Prolongator {
 public:
  /// `vectors` is a multiple of 8. All must be set before P is used.
  Prolongator(const Aggregates& aggregates, SiteType fine_type, int vectors);

  [[nodiscard]] int vectors() const { return vectors_; }
  [[nodiscard]] FieldShape fine_shape(Sites sites) const {
    return {&aggregates_->fine(), sites, fine_type_, Precision::float32};
  }
  [[nodiscard]] FieldShape coarse_shape() const {
    return {&aggregates_->coarse(), Sites::all, SiteType::numbers(2 * vectors_), Precision::float32};
  }

  /// Takes the vectors from `first` on from the right-hand sides of a field on all sites. They are stored in half
  /// precision, so their typical entry should lie between 0.01 and 100.
  void set_vectors(int first, const Field& vectors);

  /// P coarse, on these sites.
  [[nodiscard]] Field prolong(const Field& coarse, Sites sites, const RhsMask& active = kAllRhs) const;
  /// P† fine. With a `face`, only the sites whose neighbour behind in that direction lies in another aggregate count.
  [[nodiscard]] Field restrict(const Field& fine, const RhsMask& active = kAllRhs, std::optional<int> face = {}) const;

 private:
  const Aggregates* aggregates_;
  SiteType fine_type_;
  int vectors_;
  Buffer tiles_;
};

}  // namespace quarry

// The costs that updates and steps share. A cost is in microseconds of one core for each site, and the figures follow
// docs/performance.md.
#pragma once

#include "quarry/v1/job.pb.h"

namespace quarry {

class CostModel {
 public:
  explicit CostModel(const v1::Job& job);

  [[nodiscard]] double colours() const { return colours_; }
  /// The cost of multiplying the group's matrices, divided by that for SU(3).
  [[nodiscard]] double matrix_factor() const { return matrix_factor_; }
  /// The fourth root of the volume.
  [[nodiscard]] double linear_size() const { return linear_size_; }

  /// The cost of making a fermion's Dslash links from the gauge field.
  [[nodiscard]] double dslash_links(const v1::Fermion& fermion) const;
  /// The cost of those links, and of solving for so many right-hand sides.
  [[nodiscard]] double solves(const v1::Fermion& fermion, double mass, double tolerance, double right_hand_sides) const;

 private:
  [[nodiscard]] double iterations(const v1::Fermion& fermion, double mass, double tolerance) const;
  [[nodiscard]] double one_iteration(const v1::Fermion& fermion) const;

  double colours_;
  double matrix_factor_;
  double linear_size_;
};

}  // namespace quarry

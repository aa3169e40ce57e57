// The gradient G of a real function S of matrices X is the field with dS = Re sum of tr G† dX. Collective.
#pragma once

#include <array>
#include <optional>

#include "kernels/gauge/paths.h"

namespace quarry {

/// A field of matrices that starts as 0, at no cost.
class PathSum {
 public:
  explicit PathSum(const GaugeField& u) : shape_(u[0].shape()) {}

  void add(const std::vector<Path>& paths);
  /// The same, once the tasks have run.
  void plan(std::vector<PathTask>& tasks, std::vector<Path> paths);
  Field& field();

 private:
  FieldShape shape_;
  std::optional<Field> sum_;
};

/// By direction.
using LinkGradient = std::array<PathSum, kDirections>;

inline LinkGradient zero_gradient(const GaugeField& u) { return {PathSum(u), PathSum(u), PathSum(u), PathSum(u)}; }

/// The chain rule. Each stage reads the links and the results of earlier ones, and its paths all end at the same
/// offset. From the gradient with respect to the last stage's sum, whose `out` may be null, it adds that with respect
/// to the links.
void add_gradient_through(const std::vector<PathTask>& stages, const Field& last_gradient, const GaugeField& u,
                          LinkGradient& gradient);

}  // namespace quarry

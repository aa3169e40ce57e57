// The gradient G of a real function S of matrices X is the field with dS = Re sum of tr G† dX. Collective.
#pragma once

#include <array>
#include <optional>

#include "kernels/gauge/paths.h"

namespace quarry {

/// A sum of paths on every site. It starts as 0, and takes no memory until it is used.
class PathSum {
 public:
  explicit PathSum(const GaugeField& u) : shape_(u[0].shape()) {}

  void add(const std::vector<Path>& paths);
  /// Appends a task that adds the paths, so that several sums can share a pass over memory.
  void plan(std::vector<PathTask>& tasks, std::vector<Path> paths);
  Field& field();

 private:
  FieldShape shape_;
  std::optional<Field> sum_;
};

/// The gradient with respect to the links of each direction.
using LinkGradient = std::array<PathSum, kDirections>;

inline LinkGradient zero_gradient(const GaugeField& u) { return {PathSum(u), PathSum(u), PathSum(u), PathSum(u)}; }

/// Applies the chain rule through stages of path sums. Each stage reads the links and the results of earlier stages,
/// and its paths all end at the same offset. Given the gradient with respect to the last stage's sum, whose `out` may
/// be null, it adds the gradient with respect to the links.
void add_gradient_through(const std::vector<PathTask>& stages, const Field& last_gradient, const GaugeField& u,
                          LinkGradient& gradient);

}  // namespace quarry

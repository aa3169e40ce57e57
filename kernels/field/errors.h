#pragma once

#include <functional>
#include <stdexcept>

namespace quarry {

/// Reports a failure to converge, or a number that is not finite. Every rank throws it at the same point, so all can
/// recover together.
class NumericalError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A progress callback, which long algorithms call on every rank after each iteration. It may throw, on all ranks at
/// once, to abandon the algorithm.
using Progress = std::function<void()>;

}  // namespace quarry

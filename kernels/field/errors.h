#pragma once

#include <functional>
#include <stdexcept>

namespace quarry {

/// No convergence, or a number that is not finite. Every rank throws it at the same point, so they can go on.
class NumericalError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Long algorithms call it on every rank after each iteration. It may throw, on all ranks, to abandon them.
using Progress = std::function<void()>;

}  // namespace quarry

#pragma once

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "common/statistics/gamma_method.h"

namespace quarry::client {

/// An observable's estimates, or those of something derived from it. They are NaN where they are undefined.
struct Quantity {
  std::string name;
  std::vector<std::size_t> shape;
  bool is_complex = false;
  /// The number of configurations that it is estimated from.
  std::size_t count = 0;
  /// Each is laid out as a row of a series.
  std::vector<double> mean;
  std::vector<double> error;
  std::vector<double> tau_int;
  /// Why it is withheld, or empty.
  std::string reason;

  Quantity(std::string called, std::vector<std::size_t> extents, std::size_t configurations,
           const std::vector<Estimate>& elements)
      : name(std::move(called)), shape(std::move(extents)), count(configurations) {
    for (const Estimate& element : elements) {
      mean.push_back(element.mean);
      error.push_back(element.error);
      tau_int.push_back(element.tau_int);
    }
  }

  /// Withholds a quantity that can be computed, but would not mean what its name says.
  void withhold(const std::string& why) {
    for (std::vector<double>* numbers : {&mean, &error, &tau_int}) numbers->assign(numbers->size(), kUndefined.mean);
    reason = why;
  }
};

}  // namespace quarry::client

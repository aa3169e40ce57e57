#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "common/statistics/gamma_method.h"

namespace quarry {

/// Where measurements lie in Monte Carlo time. Time follows the index, so a missing configuration leaves a gap and does
/// not make neighbours of those around it. Its unit is the measurements' common spacing, such as input.every.
class Timeline {
 public:
  /// Measurements must be added in order of stream, then index.
  void add(std::uint32_t stream, std::uint64_t index);

  /// Returns one replica for each stream. `value(i)` is the i-th measurement that was added.
  [[nodiscard]] std::vector<Replica> replicas(const std::function<double(std::size_t)>& value) const;

 private:
  struct Stream {
    std::uint32_t number;
    std::vector<std::uint64_t> indices;
  };

  std::vector<Stream> streams_;
  std::uint64_t spacing_ = 0;
};

}  // namespace quarry

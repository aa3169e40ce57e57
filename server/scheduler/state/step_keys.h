#pragma once

#include <string>
#include <vector>

#include "server/store/store.h"

namespace quarry::server {

/// Names all that a step's result depends on: the configuration, the step and those it depends on, the build and the
/// device, and after a Fourier transform the grid. A step's own name does not count.
class StepKeys {
 public:
  StepKeys(const v1::Job& job, const Files& step_files);

  /// `identity` is empty for an input file.
  [[nodiscard]] std::string key(int step, const std::string& blob, const std::string& identity,
                                const v1::Pool& pool) const;

 private:
  struct Recipe {
    std::string digest;
    bool depends_on_grid = false;
  };

  std::vector<Recipe> recipes_;
};

}  // namespace quarry::server

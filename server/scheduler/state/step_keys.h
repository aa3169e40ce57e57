#pragma once

#include <string>
#include <vector>

#include "common/job/fit.h"
#include "server/store/store.h"

namespace quarry::server {

/// The keys of a job's steps in the result cache. A key is a hash of all that the result depends on: the configuration,
/// the step and those it depends on, the build, the device and, after a Fourier transform, the grid of ranks. The
/// step's own name is not part of it.
class StepKeys {
 public:
  StepKeys(const v1::Job& job, const Files& step_files);

  /// `identity` is empty for an input file. The job must fit the pool, whose widest group runs every job with a Fourier
  /// transform.
  [[nodiscard]] std::string key(int step, const std::string& blob, const std::string& identity,
                                const v1::Pool& pool) const;

 private:
  struct Recipe {
    std::string digest;
    bool depends_on_grid = false;
  };

  LatticeShape shape_;
  std::vector<Recipe> recipes_;
};

}  // namespace quarry::server

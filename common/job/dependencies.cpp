#include "common/job/dependencies.h"

#include <algorithm>

#include "common/job/facts.h"
#include "common/job/quarks.h"

namespace quarry {

std::vector<int> dependencies_of(const v1::Job& job, int step) {
  const v1::Step& own = job.step(step);
  const bool has_quarks = fermion_of(own) != nullptr || own.has_contract();
  std::vector<int> found;
  for (int i = 0; i < step; ++i) {
    const v1::Step& earlier = job.step(i);
    if (changes_field(earlier) || (has_quarks && (earlier.has_photon() || earlier.has_eigenvalues())) ||
        std::ranges::count(own.contract().quarks(), earlier.name()) > 0) {
      found.push_back(i);
    }
  }
  return found;
}

}  // namespace quarry

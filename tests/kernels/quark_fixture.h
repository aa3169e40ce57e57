#pragma once

#include <gtest/gtest.h>

#include "kernels/measure/propagator.h"
#include "tests/kernels/plain_quarks.h"

namespace quarry::reference {

/// The parameter is the number of colours. The Naik links meet each other on the extents 4 and 6, and wrap round the
/// extent 2.
class QuarkFixture : public testing::TestWithParam<int> {
 protected:
  [[nodiscard]] std::vector<Number> random_quarks(int rhs_count, unsigned seed) const {
    return random_numbers(lattice_.local_volume() * rhs_count * n_, seed);
  }

  [[nodiscard]] Field on_device(const std::vector<Number>& quarks) const {
    return to_device(lattice_, SiteType::colour_vector(n_), quarks);
  }

  [[nodiscard]] std::vector<Propagator> propagators(const Inversion& inversion,
                                                    const StaggeredAction& action = {}) const {
    StaggeredFermion d(u_, action);
    std::vector<Propagator> all;
    invert(d, inversion, [&](int, int, Propagator found) { all.push_back(std::move(found)); }, no_progress);
    return all;
  }

  [[nodiscard]] Propagator propagator(const QuarkSource& source, const StaggeredAction& action = {},
                                      double mass = 0.1) const {
    return std::move(propagators({{mass}, {source}}, action).front());
  }

  const int n_ = GetParam();
  const WholeLattice lattice_{{4, 6, 2, 8}};
  GaugeField u_ = thermalised(lattice_, {n_});
};

}  // namespace quarry::reference

#include "kernels/comm/ghost_kernels.h"

namespace quarry {
namespace {

template <class Run>
struct ReadSites {
  SITE decltype(auto) operator()(const PackPart& part, unsigned rhs, unsigned nth_run) const {
    return field.load(part.from, rhs, nth_run);
  }

  SITE void prefetch(const PackPart& part, unsigned rhs, unsigned nth_run) const {
    field.prefetch(part.from, rhs, nth_run);
  }

  View<Run> field;
};

template <class Run>
void fill_in_runs(const GhostFill& fill, const PackArray& field) {
  fill_ghosts<Run>(fill, ReadSites<Run>{view_of_words<Run>(field)});
}

}  // namespace

void fill_with_sites(const GhostFill& fill, const PackArray& field) {
  with_pack(field.precision(), [&]<class P>(P) {
    if (fill.ghosts.components % 3 == 0) return fill_in_runs<ComplexArray<3, P>>(fill, field);
    fill_in_runs<ComplexArray<1, P>>(fill, field);
  });
}

}  // namespace quarry

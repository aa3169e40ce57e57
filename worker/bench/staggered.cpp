#include "worker/bench/staggered.h"

#include "kernels/dirac/sloppy_solvers.h"
#include "kernels/field/noise.h"
#include "worker/bench/timing.h"

namespace quarry::bench {

LinkFormat usual_format(const StaggeredFermion& d, std::optional<LinkStorage> storage) {
  return formats_to_try({storage}, d.fastest_format(kMass)).front();
}

Field even_noise(const DslashLinks& links, int rhs_count) {
  Field field(links.colour_vectors(Sites::even).in(Precision::float64), rhs_count);
  fill_gaussian_noise(field, {1, Purpose::volume_source});
  return field;
}

double dslash_seconds(const DslashLinks& links, int rhs_count) {
  const Field in = even_noise(links, rhs_count).copy_in(links.format().precision());
  Field out(links.colour_vectors(Sites::odd), rhs_count);
  return best_seconds(links.lattice().geometry().ranks, [&] { staggered_dslash(links, out, in); });
}

double cg_seconds(StaggeredFermion& d, const LinkFormat& format, int rhs_count) {
  const SolverPtr cg = mixed_cg([&](const LinkFormat& each) { return shifted(d.normal(each), 4 * kMass * kMass); },
                                {format}, nullptr, CgVariant::plain);
  Field r = even_noise(d.links(), rhs_count);
  return iteration_seconds(r.lattice().geometry().ranks, [&](const Progress& progress) {
    IterationBudget budget(rhs_count, 1000, progress);
    cg->solve(r, 0, budget);
  });
}

}  // namespace quarry::bench

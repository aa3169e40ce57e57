// What halos cost before any message leaves the rank: they are forced on, and the rank sends them to itself.
#include "kernels/dirac/sloppy_solvers.h"
#include "kernels/dirac/wilson_operator.h"
#include "kernels/field/noise.h"
#include "worker/bench/staggered.h"
#include "worker/bench/timing.h"

namespace quarry::bench {
namespace {

/// Reports the time with halos in all directions, over that without.
void add_halo_cost(Bench& bench, const std::string& name, const std::string& work, const GaugeField& u,
                   const std::function<double(const GaugeField&)>& seconds) {
  Geometry geometry = u.lattice().geometry();
  geometry.forced_halos.set();
  const Lattice partitioned(geometry);
  const double plain = seconds(u);
  bench.report.ratios.push_back({name, "time of " + work + " with halos in all directions, over that without",
                                 seconds(thermalised(partitioned, 3, kBeta, 2)) / plain});
}

void hisq_halos(Bench& bench) {
  bench.with_field(hisq_needs(), [&](GaugeField& u) {
    add_halo_cost(bench, "hisq_halos", "a HISQ hop", u,
                  [](const GaugeField& links) { return dslash_seconds(staggered_links(links, kHisq), 1); });
    add_halo_cost(bench, "hisq_cg_halos", "HISQ CG", u, [](const GaugeField& links) {
      StaggeredFermion d(links, kHisq);
      return cg_seconds(d, usual_format(d), 1);
    });
  });
}

/// An iteration of the solver that a job would use.
double wilson_iteration_seconds(const GaugeField& u, const WilsonAction& action, double mass) {
  WilsonFermion m(u, action);
  const WilsonOperators operators(m, mass);
  const SolverPtr solver =
      action.wall
          ? mixed_cg([&](const LinkFormat& format) { return operators.normal(format); }, {m.fastest_format()}, nullptr,
                     CgVariant::plain)
          : mixed_bicgstab([&](const LinkFormat& format) { return operators.schur(format); }, m.fastest_format());
  Field r(u.lattice(), Sites::odd, SiteType::spinor(3, action.slices()));
  fill_gaussian_noise(r, {1, Purpose::volume_source});
  return iteration_seconds(u.lattice().geometry().ranks, [&](const Progress& progress) {
    IterationBudget budget(1, 1000, progress);
    solver->solve(r, 0, budget);
  });
}

void wilson_halos(Bench& bench) {
  bench.with_field({3, usual_extent(), 6000}, [&](GaugeField& u) {
    add_halo_cost(bench, "clover_halos", "clover BiCGStab", u,
                  [](const GaugeField& links) { return wilson_iteration_seconds(links, {.csw = 1.769}, -0.25); });
  });
  bench.with_field({3, device::is_gpu() ? 32 : 12, 22000}, [&](GaugeField& u) {
    add_halo_cost(bench, "mobius_halos", "Moebius CG", u, [](const GaugeField& links) {
      return wilson_iteration_seconds(links, {.wall = DomainWall{16}}, kMass);
    });
  });
}

}  // namespace

Rows halo_rows() { return {{"hisq_halos", hisq_halos}, {"wilson_halos", wilson_halos}}; }

}  // namespace quarry::bench

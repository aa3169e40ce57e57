#include "kernels/comm/halo.h"
#include "worker/bench/staggered.h"
#include "worker/bench/timing.h"

namespace quarry::bench {
namespace {

void hisq_halos(Bench& bench) {
  bench.with_field(hisq_needs(), [&](GaugeField& u) {
    const double plain = dslash_seconds(staggered_links(u, kHisq), 1);
    Geometry geometry = u.lattice().geometry();
    geometry.forces_halos = true;
    const Lattice partitioned(geometry);
    bench.report.ratios.push_back(
        {"hisq_halos", "time of a HISQ hop with halos in all directions, over that without",
         dslash_seconds(staggered_links(thermalised(partitioned, 3, kBeta, 1), kHisq), 1) / plain});
  });
}

double slowest_rank(const Bench& bench, double seconds) {
  MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, bench.comm.ranks());
  return seconds;
}

struct Iteration {
  double seconds;
  /// The offsets that its Dslash reads.
  std::vector<Coordinate> offsets;
};

Iteration iteration_on(const Bench& bench, const Geometry& geometry) {
  const Lattice lattice(geometry);
  StaggeredFermion d(thermalised(lattice, 3, kBeta, 1), kHisq);
  MPI_Barrier(bench.comm.ranks());
  return {slowest_rank(bench, cg_seconds(d, usual_format(d), 1)), d.links().offsets()};
}

/// Times the parts of a CG iteration on several ranks, for tests/benchmarks/scaling. On a single rank, halos are forced
/// on.
void hisq_scaling(Bench& bench) {
  bench.with_field(hisq_needs(), [&](GaugeField& u) {
    const auto add = [&](const char* name, const char* work, double seconds) {
      bench.add(name, work, u, seconds, 0, 0);
    };
    Geometry geometry = u.lattice().geometry();
    add("scaling_alone", "HISQ CG iteration, each rank's block alone",
        iteration_on(bench, Geometry(MPI_COMM_SELF, geometry.local, {1, 1, 1, 1})).seconds);
    geometry.forces_halos = bench.comm.size() == 1;
    const Iteration with_halos = iteration_on(bench, geometry);
    add("scaling_iteration", "HISQ CG iteration with halos", with_halos.seconds);

    const Lattice lattice(geometry);
    const Field field = Field::zero({&lattice, Sites::even, SiteType::colour_vector(3), Precision::float32});
    const StencilTable& table = field.tables().stencil_table(Sites::odd, with_halos.offsets);
    add("scaling_halo", "the halo of one hop alone", best_seconds(geometry.ranks, [&] {
          Halo halo(geometry);
          halo.add(field, table);
          halo.pack();
          halo.start();
          halo.finish();
        }));
    add("scaling_sum", "a sum over ranks alone",
        best_seconds(geometry.ranks, [&] { static_cast<void>(Sums(field, 1).totals()); }));
    bench.report.ratios.push_back(
        {"scaling_halo_sites", "ghost sites of one hop on each rank", 1.0 * table.ghost_lanes});
  });
}

}  // namespace

Rows halo_rows() { return {{"hisq_halos", hisq_halos}, {"hisq_scaling", hisq_scaling}}; }

}  // namespace quarry::bench

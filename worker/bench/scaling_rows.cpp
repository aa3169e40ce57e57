// How an iteration of HISQ CG scales over ranks, and which of its parts take the time.
#include "common/job/bad_input.h"
#include "kernels/comm/halo.h"
#include "kernels/comm/ranks.h"
#include "worker/bench/staggered.h"
#include "worker/bench/timing.h"

namespace quarry::bench {
namespace {

struct Iteration {
  double seconds;
  /// The offsets that its Dslash reads.
  std::vector<Coordinate> offsets;
};

/// All of `ranks` run at once, whether they share the lattice or each has its own.
Iteration iteration_on(const Geometry& geometry, MPI_Comm ranks) {
  const Lattice lattice(geometry);
  StaggeredFermion d(thermalised(lattice, 3, kBeta, 1), kHisq);
  const LinkFormat format = usual_format(d);
  MPI_Barrier(ranks);
  double seconds = cg_seconds(d, format, 1);
  MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, ranks);
  return {seconds, d.links().offsets()};
}

ScalingPoint time_parts(const std::string& kind, const Geometry& geometry) {
  release_cached_memory();
  const Iteration whole = iteration_on(geometry, geometry.ranks);
  const Iteration alone = iteration_on(Geometry(MPI_COMM_SELF, geometry.local, {1, 1, 1, 1}), geometry.ranks);

  const Lattice lattice(geometry);
  const Field field = Field::zero({&lattice, Sites::even, SiteType::colour_vector(3), Precision::float32});
  const StencilTable& table = field.tables().stencil_table(Sites::odd, whole.offsets);
  const double halo_seconds = best_seconds(geometry.ranks, [&] {
    Halo halo(lattice.halos(), field.tables(), Sites::odd);
    if (halo.add(field, table) != nullptr) halo.exchange();
  });
  const double sum_seconds = best_seconds(geometry.ranks, [&] { static_cast<void>(Sums(field, 1).totals()); });
  return {kind,          size_of(geometry.ranks), geometry.extents, geometry.grid,
          whole.seconds, alone.seconds,           halo_seconds,     sum_seconds};
}

/// The parts on one lattice. A lone rank sends halos to itself.
void hisq_scaling(Bench& bench) {
  bench.with_field(hisq_needs(), [&](GaugeField& u) {
    Geometry geometry = u.lattice().geometry();
    for (int mu = 0; mu < kDirections && bench.comm.size() == 1; ++mu) {
      geometry.forced_halos[mu] = bench.settings.halos.find("xyzt"[mu]) != std::string::npos;
    }
    const ScalingPoint point = time_parts("", geometry);
    bench.add("scaling_alone", "HISQ CG iteration, each rank's block alone", u, point.work_alone, 0, 0);
    bench.add("scaling_iteration", "HISQ CG iteration with halos", u, point.iteration, 0, 0);
    bench.add("scaling_halo", "the halo of one hop alone", u, point.halo_alone, 0, 0);
    bench.add("scaling_sum", "a sum over ranks alone", u, point.sum_alone, 0, 0);
  });
}

/// Each rank has the same volume for any number of them. Each prime factor multiplies the shortest extent.
Coordinate weak_extents(int ranks) {
  Coordinate extents{usual_extent(), usual_extent(), usual_extent(), usual_extent()};
  for (int factor = 2; ranks > 1; ++factor) {
    for (; ranks % factor == 0; ranks /= factor) *std::min_element(extents.rbegin(), extents.rend()) *= factor;
  }
  return extents;
}

/// It is measured on the first ranks, while the others sleep.
void add_point(Bench& bench, const std::string& kind, int ranks, const Coordinate& extents, const Coordinate& grid) {
  MPI_Comm group{};
  MPI_Comm_split(bench.comm.ranks(), rank_in(bench.comm.ranks()) < ranks ? 0 : MPI_UNDEFINED, 0, &group);
  std::vector<ScalingPoint>& points = bench.report.scaling;
  bench.comm.agree([&] {
    if (group == MPI_COMM_NULL) return;
    points.push_back(time_parts(kind, Geometry(group, extents, grid)));
    MPI_Comm_free(&group);
    const auto speed = [](const ScalingPoint& point) {
      return 1.0 * volume_of(point.extents) / point.ranks / point.iteration;
    };
    points.back().efficiency = speed(points.back()) / speed(*std::ranges::find(points, kind, &ScalingPoint::kind));
  });
}

void scaling(Bench& bench) {
  if (bench.comm.size() == 1 && bench.settings.only.empty()) return;
  std::vector<int> counts;
  for (int ranks = 1; ranks < bench.comm.size(); ranks *= 2) counts.push_back(ranks);
  counts.push_back(bench.comm.size());

  for (const int ranks : counts) {
    const Coordinate extents = weak_extents(ranks);
    add_point(bench, "weak", ranks, extents, bench.grid_of(extents, hisq_needs(), ranks));
  }
  const Coordinate extents =
      bench.settings.extents.value_or(device::is_gpu() ? Coordinate{32, 32, 32, 64} : Coordinate{24, 24, 24, 24});
  for (const int ranks : counts) {
    Coordinate grid{};
    try {
      grid = bench.grid_of(extents, hisq_needs(), ranks);
    } catch (const BadInput&) {
      continue;
    }
    add_point(bench, "strong", ranks, extents, grid);
  }
}

}  // namespace

Rows scaling_rows() { return {{"hisq_scaling", hisq_scaling}, {"scaling", scaling}}; }

}  // namespace quarry::bench

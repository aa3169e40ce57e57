#include "worker/bench/rows.h"

#include <omp.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "kernels/fermion/source.h"
#include "kernels/gauge/gauge_fixing.h"
#include "kernels/gauge/smearing.h"
#include "kernels/gauge/update.h"
#include "kernels/measure/plaquette.h"
#include "kernels/measure/wilson_loops.h"
#include "kernels/solver/staggered_solver.h"
#include "proto/job/bad_input.h"
#include "proto/job/fit.h"
#include "worker/bench/read_bandwidth.h"
#include "worker/bench/timing.h"
#include "worker/stopwatch.h"

namespace quarry::bench {
namespace {

constexpr double kBeta = 6.0;
constexpr double kLinkBytes = 144;
constexpr double kAlgebraBytes = 64;
constexpr double kVectorBytes = 48;
constexpr Coordinate kBoundary{1, 1, 1, -1};
const Pulse kNoPulse = [] {};

constexpr double product_flops(int n) { return 8.0 * n * n * n - 2 * n * n; }
Coordinate hypercube(int extent) { return {extent, extent, extent, extent}; }

GaugeField thermalised(const Lattice& lattice, int colours, double beta, int updates) {
  GaugeField u(lattice, {colours});
  set_cold(u);
  ChainState state{.key = 1};
  for (int i = 0; i < updates; ++i) update(u, state, {.action = {beta}, .overrelaxation = 1});
  return u;
}

Field noise(const StaggeredHop& hop, int sources) {
  Field field = hop.quark_field(Sites::even, sources);
  fill_source(field, {QuarkSource::Shape::gaussian, {}, 1});
  return field;
}

double cg_seconds(const GaugeField& u) {
  const StaggeredHop hop(u, kBoundary);
  StaggeredNormalOperator normal(hop, 0.01, 3);
  const Field b = noise(hop, 3);
  Field x = Field::zero_like(b);
  return iteration_seconds(u.lattice().geometry().ranks,
                           [&](const Pulse& pulse) { conjugate_gradient(normal, x, b, {0, 0, 0}, 1000, pulse); });
}

class Bench {
 public:
  Bench(const worker::Team& team, const Settings& settings) : team_(team), settings_(settings) {}

  void bandwidth() {
    const Lattice lattice(MPI_COMM_SELF, {32, 32, 32, device::is_gpu() ? 64 : 16}, {1, 1, 1, 1});
    Field field(lattice, Sites::all, kReadComponents);
    device::zero(field.buffer().data(), field.buffer().bytes());
    const double seconds = best_seconds(team_.ranks(), [&] { read_field(field); });
    report.read_bandwidth = 1.0 * team_.size() * field.buffer().bytes() / seconds;
  }

  void heatbath() { time_sweep("heatbath", "heatbath sweep", {Move::heatbath, {kBeta}}); }
  void overrelaxation() { time_sweep("overrelaxation", "overrelaxation sweep", {Move::overrelaxation, {kBeta}}); }
  void metropolis() {
    time_sweep("metropolis", "Metropolis sweep, 9 hits",
               {.move = Move::metropolis, .action = {kBeta}, .hits = 9, .step = 0.3});
  }
  void heatbath_single() {
    time_sweep("heatbath_single", "heatbath sweep, single", {Move::heatbath, {kBeta}}, Precision::float32);
  }

  void iwasaki() {
    with_field(3, usual_extent(), [&](GaugeField& u) {
      Sweep sweep{Move::heatbath, {2.6, -0.331}};
      const double seconds = best_seconds(team_.ranks(), [&] { run_sweep(u, sweep), ++sweep.update; });
      add("iwasaki", "heatbath sweep, Iwasaki", u, seconds, 4 * 85 * product_flops(3), 32 * 4 * kLinkBytes);
    });
  }

  void flow() {
    with_field(3, usual_extent(), [&](GaugeField& u) {
      // Each of 3 stages and 4 directions sums staples, makes the generator, and applies its exponential.
      add("flow", "Wilson flow, one step", u, best_seconds(team_.ranks(), [&] { wilson_flow_step(u, 0.01); }),
          12 * 19 * product_flops(3), 12 * (9 * kLinkBytes + 3 * kAlgebraBytes));
      add_memory("flow_memory", "peak memory of the flow, over the links", u);
    });
  }

  void plaquette() {
    with_field(3, usual_extent(), [&](GaugeField& u) {
      const double seconds = best_seconds(team_.ranks(), [&] { measure_plaquettes(u); });
      add("plaquette", "plaquette", u, seconds, 6 * (2 * product_flops(3) + 72), 4 * kLinkBytes);
    });
  }

  void landau() {
    with_field(3, usual_extent(), [&](GaugeField& u) {
      // A gradient reads two rows of the links and of g. A transform makes one pass for each direction, and
      // copying and weighting make three more.
      const double gradient_flops = 9 * product_flops(3);
      const double gradient_bytes = 5 * kLinkBytes * 2 / 3;
      const double turn_bytes = 2 * kLinkBytes + kAlgebraBytes;
      const double filter_flops = 2 * 4 * 5 * std::log2(u.lattice().volume());
      const double filter_bytes = 23 * kAlgebraBytes;
      const auto time = [&](const std::string& name, GaugeMethod::Kind kind, double flops, double bytes) {
        GaugeField copy = u.copy();
        const double seconds =
            iteration_seconds(team_.ranks(), [&](const Pulse& pulse) { fix_gauge(copy, {.method = {kind}}, pulse); });
        add("landau_" + name, "Landau gauge by " + name + ", one iteration", u, seconds, flops, bytes);
      };
      time("fourier", GaugeMethod::Kind::fourier, gradient_flops + product_flops(3) + filter_flops,
           gradient_bytes + turn_bytes + filter_bytes);
      time("fourier_cg", GaugeMethod::Kind::fourier_cg, 2 * (gradient_flops + product_flops(3)) + filter_flops,
           2 * (gradient_bytes + turn_bytes) + filter_bytes + 8 * kAlgebraBytes);
      time("overrelaxation", GaugeMethod::Kind::overrelaxation, 2 * gradient_flops + 500,
           3 * gradient_bytes + kLinkBytes);
      add_memory("landau_memory", "peak memory of gauge fixing on a copy, over the links", u);
    });
  }

  void landau_solve() {
    with_field(3, device::is_gpu() ? 32 : 8, [&](GaugeField& u) {
      // A field that is still near its cold start is too easy.
      u = thermalised(u.lattice(), 3, kBeta, 200);
      const auto seconds = [&](GaugeMethod::Kind kind) {
        GaugeField copy = u.copy();
        const worker::Stopwatch watch;
        fix_gauge(copy, {.method = {kind}}, kNoPulse);
        return watch.seconds();
      };
      report.ratios.push_back({"landau_solve", "speed of fourier_cg to theta 1e-15, over that of fourier",
                               seconds(GaugeMethod::Kind::fourier) / seconds(GaugeMethod::Kind::fourier_cg)});
    });
  }

  void hop() {
    with_field(3, device::is_gpu() ? 32 : 24, [&](GaugeField& u) {
      const StaggeredHop hop(u, kBoundary);
      for (const int sources : {1, 3}) {
        const Field in = noise(hop, sources);
        Field out = hop.quark_field(Sites::odd, sources);
        add(sources == 1 ? "hop" : "hop_3", sources == 1 ? "staggered hop, one source" : "staggered hop, 3 sources", u,
            best_seconds(team_.ranks(), [&] { hop.apply(out, in); }), hop.flops_per_site() * sources / 2,
            (8 * kLinkBytes + 2 * sources * kVectorBytes) / 2);
      }
    });
  }

  void cg() {
    with_field(3, usual_extent(), [&](GaugeField& u) {
      const double seconds = cg_seconds(u);
      add("cg", "staggered CG, one iteration for 3 sources", u, seconds, 3 * 570,
          8 * kLinkBytes + 13 * 3 * kVectorBytes / 2);
      if (team_.size() > 1 && !device::is_gpu()) compare_with_threads(u.lattice().extents(), seconds);
    });
  }

  void loops() {
    with_field(4, 8, [&](GaugeField& u) {
      const int size = std::ranges::min(u.lattice().extents()) / 2;
      const double seconds = best_seconds(team_.ranks(), [&] { measure_wilson_loops(u, size, size, kNoPulse); });
      add("loops", "SU(4) loops up to " + std::to_string(size) + "x" + std::to_string(size), u, seconds,
          6 * ((size - 1) * product_flops(4) + size * size * (2 * product_flops(4) + 64)),
          6 * 5 * 256 * size * (size + 1));
    });
  }

  void memory() {
    with_field(3, usual_extent(), [&](GaugeField& u) {
      measure_plaquettes(u);
      measure_polyakov_loop(u);
      measure_wilson_loops(u, 2, 2, kNoPulse);
      add_memory("memory", "peak memory of a chain with loops, over the links", u);
    });
  }

  Report report;

 private:
  static int usual_extent() { return device::is_gpu() ? 32 : 16; }

  void with_field(int colours, int extent, const std::function<void(GaugeField&)>& work) {
    const Coordinate extents = settings_.extents.value_or(hypercube(extent));
    constexpr double kMostBytesPerSite = 3000;
    if (kMostBytesPerSite * volume_of(extents) / team_.size() > settings_.memory_per_rank) {
      throw BadInput("the lattice is too large for the memory");
    }
    v1::Pool pool;
    pool.set_ranks(team_.size());
    pool.mutable_grid()->Add(settings_.grid.begin(), settings_.grid.end());
    release_cached_memory();
    const Lattice lattice(team_.ranks(), extents, grid_for(extents, pool));
    GaugeField u = thermalised(lattice, colours, colours == 3 ? kBeta : 11.0, device::is_gpu() ? 20 : 5);
    work(u);
  }

  void add(const std::string& name, const std::string& work, const GaugeField& u, double seconds, double flops_per_site,
           double bytes_per_site) {
    const Lattice& lattice = u.lattice();
    report.timings.push_back(
        {name, work, lattice.extents(), seconds, flops_per_site * lattice.volume(), bytes_per_site * lattice.volume()});
  }

  /// Flops are those of the staples and the rotations, multiplied out in full. Each of eight passes reads two rows of
  /// the other links, and reads and writes its own.
  void time_sweep(const std::string& name, const std::string& work, Sweep sweep,
                  Precision precision = Precision::float64) {
    with_field(3, usual_extent(), [&](GaugeField& u) {
      u = u.copy_in(precision);
      add(name, work, u, best_seconds(team_.ranks(), [&] { run_sweep(u, sweep), ++sweep.update; }),
          4 * (13 * product_flops(3) + 5 * 18 + 6 * 84), 8 * (3.5 * 6 + 9) * complex_bytes(precision));
    });
  }

  void add_memory(const std::string& name, const std::string& meaning, const GaugeField& u) {
    report.ratios.push_back({name, meaning, peak_memory() / (4 * kLinkBytes * u.lattice().local_volume())});
  }

  /// The leader takes all the threads, while the others sleep.
  void compare_with_threads(const Coordinate& extents, double seconds_on_ranks) {
    team_.agree([&] {
      if (!team_.leads()) return;
      const int threads = omp_get_max_threads();
      omp_set_num_threads(threads * team_.size());
      const Lattice whole(MPI_COMM_SELF, extents, {1, 1, 1, 1});
      report.ratios.push_back({"cg_ranks",
                               "speed of CG on " + std::to_string(team_.size()) + " ranks, over that on threads",
                               cg_seconds(thermalised(whole, 3, kBeta, 5)) / seconds_on_ranks});
      omp_set_num_threads(threads);
    });
  }

  const worker::Team& team_;
  const Settings& settings_;
};

const std::vector<std::pair<std::string, void (Bench::*)()>> kRows{{"heatbath", &Bench::heatbath},
                                                                   {"overrelaxation", &Bench::overrelaxation},
                                                                   {"metropolis", &Bench::metropolis},
                                                                   {"heatbath_single", &Bench::heatbath_single},
                                                                   {"iwasaki", &Bench::iwasaki},
                                                                   {"plaquette", &Bench::plaquette},
                                                                   {"flow", &Bench::flow},
                                                                   {"landau", &Bench::landau},
                                                                   {"landau_solve", &Bench::landau_solve},
                                                                   {"hop", &Bench::hop},
                                                                   {"cg", &Bench::cg},
                                                                   {"loops", &Bench::loops},
                                                                   {"memory", &Bench::memory}};

}  // namespace

std::vector<std::string> row_names() {
  std::vector<std::string> names;
  names.reserve(kRows.size());
  for (const auto& row : kRows) names.push_back(row.first);
  return names;
}

Report measure(const worker::Team& team, const Settings& settings) {
  Bench bench(team, settings);
  bench.bandwidth();
  for (const auto& [name, row] : kRows) {
    if (settings.only.empty() || settings.only == name) (bench.*row)();
  }
  return bench.report;
}

}  // namespace quarry::bench

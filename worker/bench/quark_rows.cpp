#include <fmt/format.h>
#include <omp.h>

#include <algorithm>
#include <cmath>

#include "common/job/fit.h"
#include "common/job/memory.h"
#include "kernels/measure/propagator.h"
#include "kernels/solver/multi_shift.h"
#include "worker/bench/staggered.h"
#include "worker/bench/timing.h"
#include "worker/runtime/stopwatch.h"

namespace quarry::bench {
namespace {

/// Added to 4 m^2, as in a rational approximation.
constexpr std::array kShifts{0.0, 2e-4, 1e-3, 5e-3, 0.025, 0.12, 0.6, 3.0, 20.0};

/// For each site of the lattice, of `passes` over the vectors on half of them.
double vector_bytes(const DslashLinks& hop, int passes) {
  return passes * 3.0 * complex_bytes(hop.lattice().precision()) / 2;
}

void add_hop(Bench& bench, const std::string& name, const std::string& work, const GaugeField& u,
             const DslashLinks& hop, int sources) {
  bench.add(name, work, u, hop_seconds(hop, sources), hop.flops_per_site() * sources / 2,
            hop.link_bytes_per_site() / 2 + vector_bytes(hop, 2 * sources));
}

/// An iteration makes two hops, and 11 passes over each source's vectors.
void add_iterations(Bench& bench, const std::string& name, const std::string& work, const GaugeField& u,
                    const DslashLinks& hop, int sources, double seconds, int iterations = 1) {
  bench.add(name, work, u, seconds, iterations * sources * hop.flops_per_site(),
            iterations * (hop.link_bytes_per_site() + vector_bytes(hop, 11 * sources)));
}

void hop(Bench& bench) {
  bench.with_field({3, device::is_gpu() ? 32 : 24}, [&](GaugeField& u) {
    const DslashLinks hop = staggered_links(u, {});
    add_hop(bench, "hop", "staggered hop, one source", u, hop, 1);
    add_hop(bench, "hop_3", "staggered hop, 3 sources", u, hop, 3);
  });
}

/// The leader takes all the threads, while the others sleep.
void compare_with_threads(Bench& bench, const Coordinate& extents, double seconds_on_ranks) {
  bench.comm.agree([&] {
    if (!bench.comm.leads()) return;
    const int threads = omp_get_max_threads();
    omp_set_num_threads(threads * bench.comm.size());
    const Lattice whole(MPI_COMM_SELF, extents, {1, 1, 1, 1});
    StaggeredOperator d(staggered_links(thermalised(whole, 3, kBeta, 5), {}));
    bench.report.ratios.push_back({"cg_ranks",
                                   fmt::format("speed of CG on {} ranks, over that on threads", bench.comm.size()),
                                   cg_seconds(d, {}, 3) / seconds_on_ranks});
    omp_set_num_threads(threads);
  });
}

void cg(Bench& bench) {
  bench.with_field({3, usual_extent()}, [&](GaugeField& u) {
    StaggeredOperator d(staggered_links(u, {}));
    const double seconds = cg_seconds(d, {}, 3);
    add_iterations(bench, "cg", "staggered CG, one iteration for 3 sources", u, d.exact(), 3, seconds);
    if (bench.comm.size() > 1 && !device::is_gpu()) compare_with_threads(bench, u.lattice().extents(), seconds);
  });
}

void hisq_links(Bench& bench) {
  bench.with_field(hisq_needs(), [&](GaugeField& u) {
    // For each direction and level, seven passes touch 38 fields. The Naik links and the folding touch 8 more.
    bench.add("hisq_links", "HISQ links", u, best_seconds(bench.comm.ranks(), [&] { staggered_links(u, kHisq); }),
              4 * 98 * product_flops(3), 4 * 84 * kLinkBytes);
  });
}

void hisq_hop(Bench& bench) {
  bench.with_field(hisq_needs(), [&](GaugeField& u) {
    StaggeredOperator d(staggered_links(u, kHisq));
    for (const auto& [storage, word] :
         {std::pair{Storage::float64, "double"}, {Storage::float32, "single"}, {Storage::fixed16, "half"}}) {
      for (const int reals : {kWholeLink, 12, 10, kCayleyLink, 8}) {
        add_hop(bench, fmt::format("hisq_hop_{}_{}", word, reals), fmt::format("HISQ hop, {}, {} reals", word, reals),
                u, d.in({storage, reals}), 1);
      }
    }
    for (const int sources : {3, 12}) {
      add_hop(bench, fmt::format("hisq_hop_sources_{}", sources), fmt::format("HISQ hop, auto, {} sources", sources), u,
              d.in(usual_form()), sources);
    }
  });
}

void hisq_cg(Bench& bench) {
  bench.with_field(hisq_needs(), [&](GaugeField& u) {
    StaggeredOperator d(staggered_links(u, kHisq));
    const auto time = [&](const char* name, const char* work, const LinkForm& form, int sources) {
      add_iterations(bench, name, work, u, d.in(form), sources, cg_seconds(d, form, sources));
    };
    time("hisq_cg", "HISQ CG in double, one iteration", usual_form(Storage::float64), 1);
    time("hisq_cg_auto", "HISQ CG, one iteration", usual_form(), 1);
    time("hisq_cg_3", "HISQ CG, one iteration for 3 sources", usual_form(), 3);

    const DslashLinks& hop = d.in(usual_form(Storage::float32));
    StaggeredNormalOperator normal(hop);
    const Field b = even_noise(hop, 1);
    ShiftedSystems systems{normal, {}, b, {0}};
    for (const double shift : kShifts) systems.shifts.push_back(4 * kMass * kMass + shift);
    Effort effort{{0}, 1000};
    bench.add("hisq_shifts", "HISQ CG in single, one iteration for 9 shifts", u,
              iteration_seconds(bench.comm.ranks(),
                                [&](const Progress& progress) { multi_shift_cg(systems, effort, progress); }),
              hop.flops_per_site(), hop.link_bytes_per_site() + vector_bytes(hop, 6 + 5 * kShifts.size()));
  });
}

void hisq_solve(Bench& bench) {
  bench.with_field(hisq_needs(device::is_gpu() ? 32 : 8), [&](GaugeField& u) {
    u = thermalised(u.lattice(), 3, kBeta, kUpdatesForSolves);
    StaggeredOperator d(staggered_links(u, kHisq));
    const auto time = [&](const char* name, const char* work, int sources, const std::vector<double>& masses) {
      EvenOdd b{even_noise(d.exact(), sources), d.exact().quark_field(Sites::odd, sources)};
      set_zero(b.odd, kAllRhs);
      // A lattice's tables are made once, in its first solve.
      solve_staggered(d, masses, b, {.tolerance = 0.5}, no_pulse);
      const worker::Stopwatch watch;
      const int iterations =
          std::ranges::max(solve_staggered(d, masses, b, {.vectors_at_once = kFullBatch}, no_pulse).iterations);
      const double seconds = watch.seconds();
      add_iterations(bench, name, fmt::format("HISQ solve, {}: {} iterations", work, iterations), u, d.in(usual_form()),
                     sources, seconds, iterations);
    };
    time("hisq_solve", "one source", 1, {kMass});
    time("hisq_solve_3", "3 sources", 3, {kMass});
    time("hisq_solve_12", "12 sources", 12, {kMass});
    std::vector<double> masses(kShifts.size());
    std::ranges::transform(kShifts, masses.begin(), [](double shift) { return std::sqrt(kMass * kMass + shift / 4); });
    time("hisq_solve_shifts", "9 shifts", 1, masses);
  });
}

void hisq_memory(Bench& bench) {
  bench.with_field(hisq_needs(), [&](GaugeField& u) {
    StaggeredOperator d(staggered_links(u, kHisq));
    invert(d, {.masses = {1.0}}, [](int, int, const Propagator&) {}, no_pulse);
    bench.report.ratios.push_back({"hisq_memory", "peak memory of a HISQ propagator, in kB for each site",
                                   peak_memory() / 1e3 / u.lattice().local_volume()});
  });
}

}  // namespace

Rows quark_rows() {
  return {{"hop", hop},
          {"cg", cg},
          {"hisq_links", hisq_links},
          {"hisq_hop", hisq_hop},
          {"hisq_cg", hisq_cg},
          {"hisq_solve", hisq_solve},
          {"hisq_memory", hisq_memory}};
}

}  // namespace quarry::bench

#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>
#include <omp.h>

#include "common/job/bad_input.h"
#include "common/system/exit_status.h"
#include "common/system/launch.h"
#include "common/system/transport_names.h"
#include "kernels/comm/transports.h"
#include "kernels/device/device.h"
#include "worker/bench/rows.h"
#include "worker/runtime/machine.h"

namespace quarry::bench {
namespace {

std::string joined(const Coordinate& numbers) { return fmt::to_string(fmt::join(numbers, "x")); }

void print_scaling(const std::vector<ScalingPoint>& points) {
  fmt::print("\nan iteration of HISQ CG, and its parts alone, in ms\n");
  fmt::print("{:<7} {:>6} {:>16} {:>10} {:>10} {:>10} {:>9} {:>9} {:>9}\n", "scaling", "ranks", "lattice", "grid",
             "iteration", "efficiency", "work", "halos", "sums");
  for (const ScalingPoint& point : points) {
    fmt::print("{:<7} {:>6} {:>16} {:>10} {:>10.3f} {:>9.0f}% {:>9.3f} {:>9.3f} {:>9.3f}\n", point.kind, point.ranks,
               joined(point.extents), joined(point.grid), 1e3 * point.iteration, 100 * point.efficiency,
               1e3 * point.work_alone, 2e3 * point.halo_alone, 2e3 * point.sum_alone);
  }
}

void print_table(const Report& report, int ranks, int threads) {
  fmt::print("{} ({}), ranks {}, threads {}\n", device::model(), device::build(), ranks, threads);
  if (!report.transport.empty()) fmt::print("halos travel by {}\n", report.transport);
  fmt::print("read bandwidth {:.1f} GB/s\n\n", report.read_bandwidth / 1e9);
  fmt::print("{:<48} {:>12} {:>10} {:>9} {:>8} {:>10}\n", "work", "lattice", "ms", "GFLOP/s", "GB/s", "bandwidth");
  for (const Timing& row : report.timings) {
    fmt::print("{:<48} {:>12} {:>10.3f} {:>9.1f} {:>8.1f} {:>9.0f}%\n", row.work, joined(row.extents),
               1e3 * row.seconds, row.flops / row.seconds / 1e9, row.bytes / row.seconds / 1e9,
               100 * row.bytes / row.seconds / report.read_bandwidth);
  }
  if (!report.ratios.empty()) fmt::print("\n");
  for (const Ratio& ratio : report.ratios) fmt::print("{:<70} {:>8.2f}\n", ratio.meaning, ratio.value);
  if (!report.scaling.empty()) print_scaling(report.scaling);
}

void print_json(const Report& report, int ranks, int threads) {
  nlohmann::ordered_json document{{"device", device::model()},
                                  {"build", device::build()},
                                  {"ranks", ranks},
                                  {"threads", threads},
                                  {"read_bandwidth", report.read_bandwidth}};
  for (const Timing& row : report.timings) {
    document["kernels"][row.name] = {{"lattice", row.extents},
                                     {"seconds", row.seconds},
                                     {"gflops", row.flops / row.seconds / 1e9},
                                     {"bandwidth_share", row.bytes / row.seconds / report.read_bandwidth}};
  }
  for (const Ratio& ratio : report.ratios) document["ratios"][ratio.name] = ratio.value;
  if (!report.transport.empty()) document["transport"] = report.transport;
  for (const ScalingPoint& point : report.scaling) {
    document["scaling"].push_back({{"kind", point.kind},
                                   {"ranks", point.ranks},
                                   {"lattice", point.extents},
                                   {"grid", point.grid},
                                   {"seconds", point.iteration},
                                   {"efficiency", point.efficiency},
                                   {"work_seconds", point.work_alone},
                                   {"halo_seconds", 2 * point.halo_alone},
                                   {"sum_seconds", 2 * point.sum_alone}});
  }
  fmt::print("{}\n", document.dump(2));
}

/// Measures on the leader alone, with the threads of all ranks. Only the row that compares ranks with threads runs on
/// all ranks.
Report measure_on_leader(const worker::Communicator& comm, Settings settings, int threads_per_rank) {
  Report report;
  comm.agree([&] {
    if (!comm.leads()) return;
    omp_set_num_threads(threads_per_rank * comm.size());
    report = measure(worker::Communicator(MPI_COMM_SELF), settings);
    omp_set_num_threads(threads_per_rank);
  });
  settings.only = "cg";
  for (const Ratio& ratio : measure(comm, settings).ratios) report.ratios.push_back(ratio);
  return report;
}

int run(int argc, char** argv) {
  prepare_rank(argc, argv);
  CLI::App app("Times quarry's kernels. `quarry bench` starts it.");
  Settings settings;
  std::vector<int> extents;
  int threads = 0;
  bool json = false;
  bool alone = false;
  app.add_option("--lattice", extents)->delimiter(',')->expected(kDirections)->check(CLI::Range(2, 4096));
  app.add_option("--grid", settings.grid)->delimiter(',')->expected(kDirections)->check(CLI::Range(1, 2048));
  app.add_option("--threads", threads)->check(CLI::Range(1, 4096));
  app.add_option("--only", settings.only)->check(CLI::IsMember(row_names()));
  app.add_option_function<std::string>("--transport", force_transport)->check(CLI::IsMember(kTransportNames));
  app.add_option("--halos", settings.halos);
  app.add_flag("--json", json);
  app.add_flag("--leader-alone", alone);

  const worker::MpiSession session;
  const worker::Communicator comm(MPI_COMM_WORLD);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    if (comm.leads()) app.exit(error);
    return error.get_exit_code() == 0 ? 0 : kExitBadInput;
  }
  if (!extents.empty()) settings.extents = {extents[0], extents[1], extents[2], extents[3]};

  const auto refuse = [&](const std::exception& fault) {
    if (comm.leads()) fmt::print(stderr, "{}\n", fault.what());
    if (alone) MPI_Abort(comm.ranks(), kExitBadInput);
    return kExitBadInput;
  };
  try {
    const worker::MachineShare share = worker::claim_machine(comm, threads);
    settings.memory_per_rank = share.memory;
    const Report report = alone ? measure_on_leader(comm, settings, share.threads) : measure(comm, settings);
    const int ranks = alone ? 1 : comm.size();
    if (comm.leads()) (json ? print_json : print_table)(report, ranks, share.threads * comm.size() / ranks);
    return 0;
  } catch (const BadInput& fault) {
    return refuse(fault);
  } catch (const TransportUnavailable& fault) {
    return refuse(fault);
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    MPI_Abort(comm.ranks(), 1);
    return 1;
  }
}

}  // namespace
}  // namespace quarry::bench

int main(int argc, char** argv) try { return quarry::bench::run(argc, argv); } catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}

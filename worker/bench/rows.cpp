#include "worker/bench/rows.h"

#include "common/job/bad_input.h"
#include "common/job/fit.h"
#include "kernels/comm/transports.h"
#include "kernels/gauge/update.h"
#include "worker/bench/bench.h"
#include "worker/bench/read_bandwidth.h"
#include "worker/bench/timing.h"

namespace quarry::bench {
namespace {

Rows all_rows() {
  Rows rows = gauge_rows();
  for (const Rows& more : {quark_rows(), halo_rows(), wilson_rows(), dynamics_rows(), scaling_rows()})
    rows.insert(rows.end(), more.begin(), more.end());
  return rows;
}

double read_bandwidth(const worker::Communicator& comm) {
  const Lattice lattice(MPI_COMM_SELF, {32, 32, 32, device::is_gpu() ? 64 : 16}, {1, 1, 1, 1});
  Field field(lattice, Sites::all, SiteType::numbers(kReadComponents));
  device::zero(field.data(), field.bytes());
  return 1.0 * comm.size() * field.bytes() / best_seconds(comm.ranks(), [&] { read_field(field); });
}

}  // namespace

GaugeField thermalised(const Lattice& lattice, int colours, double beta, int updates) {
  GaugeField u(lattice, {colours});
  set_cold(u);
  ChainState state{.key = 1};
  for (int i = 0; i < updates; ++i) update(u, state, {.action = {beta}, .overrelaxation = 1});
  return u;
}

Coordinate Bench::grid_of(const Coordinate& extents, const Needs& needs, int ranks,
                          const std::vector<int>& chosen) const {
  if (needs.bytes_per_site * volume_of(extents) / ranks > settings.memory_per_rank) {
    throw BadInput("the lattice is too large for the memory");
  }
  v1::Pool pool;
  pool.set_ranks(ranks);
  pool.mutable_grid()->Add(chosen.begin(), chosen.end());
  return grid_for({extents, needs.min_local_extent}, pool);
}

void Bench::with_field(const Needs& needs, const std::function<void(GaugeField&)>& work) const {
  const Coordinate extents =
      settings.extents.value_or(Coordinate{needs.extent, needs.extent, needs.extent, needs.extent});
  Coordinate grid{};
  try {
    grid = grid_of(extents, needs, comm.size(), settings.grid);
  } catch (const BadInput&) {
    // A row's own lattice may be too small for a whole cluster, which must still get its scaling table.
    if (comm.size() > 1 && !settings.extents && settings.grid.empty() && settings.only.empty()) return;
    throw;
  }
  release_cached_memory();
  const Lattice lattice(comm.ranks(), extents, grid);
  GaugeField u = thermalised(lattice, needs.colours, needs.colours == 3 ? kBeta : 11.0, device::is_gpu() ? 20 : 5);
  work(u);
}

void Bench::add(const std::string& name, const std::string& work, const GaugeField& u, double seconds,
                double flops_per_site, double bytes_per_site) {
  const Lattice& lattice = u.lattice();
  report.timings.push_back(
      {name, work, lattice.extents(), seconds, flops_per_site * lattice.volume(), bytes_per_site * lattice.volume()});
}

void Bench::add_memory(const std::string& name, const std::string& meaning, const GaugeField& u) {
  report.ratios.push_back({name, meaning, peak_memory() / (4 * kLinkBytes * u.lattice().local_volume())});
}

std::vector<std::string> row_names() {
  // The bandwidth has no function of its own here, because every run measures it.
  std::vector<std::string> names{"bandwidth"};
  for (const auto& row : all_rows()) names.push_back(row.first);
  return names;
}

Report measure(const worker::Communicator& comm, const Settings& settings) {
  Bench bench{comm, settings};
  bench.report.transport = describe_transports(comm.ranks());
  bench.report.read_bandwidth = read_bandwidth(comm);
  for (const auto& [name, row] : all_rows()) {
    if (settings.only.empty() || settings.only == name) row(bench);
  }
  return bench.report;
}

}  // namespace quarry::bench

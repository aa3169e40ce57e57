// What the rows of `quarry bench` share. Collective.
#pragma once

#include <functional>

#include "kernels/field/errors.h"
#include "kernels/gauge/gauge_field.h"
#include "worker/bench/rows.h"

namespace quarry::bench {

inline constexpr double kBeta = 6.0;
inline constexpr double kLinkBytes = 144;
/// Solves are timed after this many updates, because a field that is still near its cold start is too easy for a
/// solver.
inline constexpr int kUpdatesForSolves = 200;

inline void no_progress() {}
constexpr double product_flops(int n) { return 8.0 * n * n * n - 2 * n * n; }
inline int usual_extent() { return device::is_gpu() ? 32 : 16; }

GaugeField thermalised(const Lattice& lattice, int colours, double beta, int updates);

struct Needs {
  int colours;
  /// The extent of the row's hypercubic lattice, unless the settings name a lattice.
  int extent;
  double bytes_per_site = 3000;
  /// The smallest local extent that the row allows in a partitioned direction.
  int min_local_extent = 2;
};

struct Bench {
  /// Returns the grid that was chosen, or else the best one. Throws BadInput if the lattice does not fit.
  [[nodiscard]] Coordinate grid_of(const Coordinate& extents, const Needs& needs, int ranks,
                                   const std::vector<int>& chosen = {}) const;
  void with_field(const Needs& needs, const std::function<void(GaugeField&)>& work) const;
  void add(const std::string& name, const std::string& work, const GaugeField& u, double seconds, double flops_per_site,
           double bytes_per_site);
  /// Reports the peak memory since with_field began, as a multiple of the links' memory.
  void add_memory(const std::string& name, const std::string& meaning, const GaugeField& u);

  const worker::Communicator& comm;
  const Settings& settings;
  Report report{};
};

using Rows = std::vector<std::pair<std::string, void (*)(Bench&)>>;

Rows gauge_rows();
Rows quark_rows();
Rows halo_rows();
Rows wilson_rows();
Rows dynamics_rows();
Rows scaling_rows();

}  // namespace quarry::bench

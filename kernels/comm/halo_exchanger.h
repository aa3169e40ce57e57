// What the halo exchanges of one lattice keep between them: the transports, the ghost memory and the plans. Exchanges
// run one at a time, and all ranks make the same calls. Collective.
#pragma once

#include <map>
#include <optional>
#include <tuple>

#include "kernels/comm/ghosts.h"
#include "kernels/comm/site_tables.h"
#include "kernels/comm/transports.h"

namespace quarry {

/// One field that a stencil reads.
struct HaloRead {
  const StencilTable* table;
  Ghosts ghosts;
  GhostMemory* memory = nullptr;
  /// Where the ghosts lie in their buffer.
  std::size_t offset = 0;
};

/// How to exchange the halos of one list of reads.
struct HaloPlan {
  /// For each read.
  std::vector<GhostDestinations> destinations;
  /// Either may be null.
  std::unique_ptr<Exchange> direct, network;
  /// If it is not null, the interior runs while the messages travel.
  const SiteTables::InteriorFirst* order = nullptr;
  /// Whether the rest then runs chunk by chunk, as they arrive.
  bool has_chunks = false;
  /// The packs that run between two calls of the network.
  unsigned piece = 0;
};

class HaloExchanger {
 public:
  explicit HaloExchanger(MPI_Comm ranks) : ranks_(ranks) {}

  /// Gives the last of an exchange's reads its memory.
  void place_last(std::vector<HaloRead>& reads);
  /// Returns the plan for reads that have been placed. The next exchange gets the next buffer.
  const HaloPlan& start(const std::vector<HaloRead>& reads, const SiteTables& tables, Sites sites);

  /// On a GPU, they order the side stream against the main one.
  struct Events {
    device::Event field_written, side_work;
  };
  [[nodiscard]] const Events& events() const { return *events_; }

 private:
  using PlanKey = std::vector<std::tuple<const StencilTable*, std::size_t, char*>>;

  void require_own_turn(const std::vector<HaloRead>& reads) const;
  HaloPlan make_plan(const std::vector<HaloRead>& reads, const SiteTables& tables, Sites sites);

  MPI_Comm ranks_;
  /// They are started by the first exchange.
  std::optional<Transports> transports_;
  std::optional<Events> events_;
  /// There is one, except in an exchange that needs more than any before it.
  std::vector<std::unique_ptr<GhostMemory>> memories_;
  /// The reads of the exchange that is being prepared, their bytes so far, and the most that any exchange has had.
  const std::vector<HaloRead>* placing_ = nullptr;
  std::size_t placed_bytes_ = 0, most_bytes_ = 0;
  int buffer_ = 0;
  std::map<PlanKey, HaloPlan> plans_;
};

}  // namespace quarry

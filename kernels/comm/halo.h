// The halo exchange of one kernel: its ghost packs, which hold copies of other ranks' sites, and the messages that fill
// them. Collective.
#pragma once

#include <mpi.h>

#include <functional>
#include <vector>

#include "kernels/comm/site_copy.h"
#include "kernels/comm/stencil_table.h"

namespace quarry {

/// Describes ghosts that hold less than a whole site, such as the spin-projected halves of Wilson spinors.
struct HaloProjection {
  int components = 0;
  /// Writes the projected sites for `count` of the table's ghost lanes, starting at `first`.
  std::function<void(const StencilTable& table, unsigned first, unsigned count, const FlatSites& to)> gather{};
};

class Halo {
 public:
  explicit Halo(const Geometry& geometry) : ranks_(geometry.ranks) {}

  /// Registers a field that the kernel reads through `table`. Returns the memory of its ghost packs, which finish()
  /// fills, or null if the table needs none.
  void* add(const PackArray& field, const StencilTable& table, HaloProjection projection = {});
  /// Returns the registered tables that have ghosts.
  [[nodiscard]] std::vector<const StencilTable*> stencils() const;
  [[nodiscard]] bool empty() const { return reads_.empty(); }

  /// Gathers the sites to send. Kernels that are launched after this call overlap with the rest of the exchange.
  void pack();
  void start();
  /// Lets MPI make progress, since it moves long messages only while it is being called.
  void poll();
  void finish();

 private:
  struct Read {
    HaloProjection projection;
    const StencilTable* table;
    PackArray ghosts;
    /// The offset of this field's messages in the message buffers.
    std::size_t first_byte;

    [[nodiscard]] std::size_t numbers_per_site() const {
      return std::size_t{1} * ghosts.components() * ghosts.rhs_count();
    }
    [[nodiscard]] std::size_t site_bytes() const { return numbers_per_site() * complex_bytes(ghosts.precision()); }
    [[nodiscard]] unsigned travelling_lanes() const { return table->ghost_lanes - table->own_lanes(); }
    [[nodiscard]] FlatSites flat(void* memory) const { return {memory, ghosts.precision(), numbers_per_site()}; }
    [[nodiscard]] FlatSites part_of(const MessageBuffer& messages) const {
      return flat(static_cast<char*>(messages.on_device()) + first_byte);
    }
  };

  MPI_Comm ranks_;
  std::vector<Read> reads_;
  std::size_t bytes_ = 0;
  MessageBuffer outgoing_, incoming_;
  std::vector<MPI_Request> requests_;
};

}  // namespace quarry

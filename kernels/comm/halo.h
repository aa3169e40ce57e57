// The ghost packs of one kernel, and the messages that fill them. Collective.
#pragma once

#include <mpi.h>

#include <functional>
#include <vector>

#include "kernels/comm/site_copy.h"
#include "kernels/comm/stencil_table.h"

namespace quarry {

/// What a ghost holds, if it is less than a whole site.
struct Extract {
  int components = 0;
  /// Writes it for `count` of the table's ghost lanes, from `first` on.
  std::function<void(const StencilTable& table, unsigned first, unsigned count, const FlatSites& to)> gather{};
};

class Halo {
 public:
  explicit Halo(const Geometry& geometry) : ranks_(geometry.ranks) {}

  /// Returns the ghost packs' memory, which finish() fills; null if the table has none.
  void* add(const PackArray& field, const StencilTable& table, Extract extract = {});
  /// Those that have ghosts.
  [[nodiscard]] std::vector<const StencilTable*> stencils() const;
  [[nodiscard]] bool empty() const { return reads_.empty(); }

  /// Gathers what is sent. Kernels that are called after it run beside the rest.
  void pack();
  void start();
  /// MPI moves long messages only while it is called.
  void nudge();
  void finish();

 private:
  struct Read {
    Extract extract;
    const StencilTable* table;
    PackArray ghosts;
    /// Where its messages start in the message buffers.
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

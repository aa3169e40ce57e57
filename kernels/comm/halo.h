// The halo exchange of one launch of a stencil kernel, and its overlap with that kernel. Collective.
#pragma once

#include <functional>
#include <vector>

#include "kernels/comm/halo_exchanger.h"

namespace quarry {

/// What a ghost holds, if that is less than a whole site.
struct HaloProjection {
  int components = 0;
  /// It calls fill_ghosts, from ghost_kernels.h.
  std::function<void(const GhostFill&)> fill{};
};

/// Only one Halo of a lattice may have reads at a time, since they share their memory.
class Halo {
 public:
  /// For a kernel on `sites` of the tables' layout.
  Halo(HaloExchanger& exchanger, const SiteTables& tables, Sites sites)
      : exchanger_(exchanger), tables_(tables), sites_(sites) {}

  /// Returns the memory of the ghost packs, which the exchange fills. It is null if the table has none.
  void* add(const PackArray& field, const StencilTable& table, HaloProjection projection = {});
  [[nodiscard]] bool empty() const { return reads_.empty(); }

  /// Exchanges the halos, and calls the kernel for all packs, in parts, each as soon as its ghosts have come.
  void run(const std::function<void(const PackSet&)>& kernel);
  /// Exchanges them with nothing to overlap.
  void exchange();

 private:
  /// Writes the messages. Those of the direct transport have then left.
  void gather();
  void send_over_network();
  /// Completes the ghosts of all chunks up to this one.
  void receive(int last_chunk);
  void fill(std::size_t read, unsigned first, unsigned end) const;
  [[nodiscard]] bool uses_side_stream() const { return plan_->order != nullptr; }

  HaloExchanger& exchanger_;
  const SiteTables& tables_;
  Sites sites_;
  std::vector<HaloRead> reads_;
  std::vector<decltype(HaloProjection::fill)> fills_;
  const HaloPlan* plan_ = nullptr;
  int received_chunks_ = 0;
};

}  // namespace quarry

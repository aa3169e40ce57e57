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

inline HaloProjection first_components_of(const PackArray& field, int count) {
  return {count, [&field](const GhostFill& fill) { fill_with_sites(fill, field); }};
}

/// Only one Halo of a lattice may have reads at a time, since they share their memory.
class Halo {
 public:
  using Kernel = std::function<void(const PackSet&)>;

  /// For a kernel on `sites` of the tables' layout.
  Halo(HaloExchanger& exchanger, const SiteTables& tables, Sites sites)
      : exchanger_(exchanger), tables_(tables), sites_(sites) {}

  /// Returns the memory of the ghost packs, which the exchange fills. It is null if the table has none.
  void* add(const PackArray& field, const StencilTable& table, HaloProjection projection = {});
  [[nodiscard]] bool empty() const { return reads_.empty(); }

  /// Exchanges the halos, and calls the kernel for all packs, in parts, each as soon as its ghosts have come.
  void run(const Kernel& kernel);
  /// Exchanges them with nothing to overlap.
  void exchange();

 private:
  void run_on_two_streams(const Kernel& kernel);
  void run_in_chunks(const Kernel& kernel);

  /// Writes the messages. If the plan overlaps them with the kernel, a GPU does that in its side stream.
  void gather();
  void send() const;
  void send_aside() const;
  void send_and_receive();
  /// Completes the ghosts of all chunks up to this one.
  void receive(int last_chunk);
  void fill(std::size_t read, unsigned first, unsigned end) const;

  HaloExchanger& exchanger_;
  const SiteTables& tables_;
  Sites sites_;
  std::vector<HaloRead> reads_;
  std::vector<decltype(HaloProjection::fill)> fills_;
  const HaloPlan* plan_ = nullptr;
  int received_chunks_ = 0;
};

}  // namespace quarry

// Kernels that read other sites. A boundary site is computed whole, by the interior's code, from the bits that
// a local neighbour would have held, so results do not depend on the grid.
#pragma once

#include "kernels/lattice/halo.h"
#include "kernels/lattice/kernel.h"

namespace quarry {

/// A field as it is seen at one offset.
template <class T>
struct Shifted {
  View<T> field;
  typename View<T>::Component* ghosts;
  const Neighbour* neighbours;
  unsigned first_reader;

  /// Components past Count are left undefined.
  template <int Count = View<T>::kComponents>
  SITE T load(unsigned pack, unsigned source = 0) const {
    if constexpr (!kOnGpu) {
      const Neighbour next = neighbours[pack - first_reader + 1];
      home_of(next).template prefetch<Count>(next.pack, source);
    }
    const Neighbour neighbour = neighbours[pack - first_reader];
    return flipped<Count>(home_of(neighbour).template load<Count>(neighbour.pack, source), neighbour.flip);
  }

  SITE View<T> home_of(Neighbour neighbour) const {
    const bool is_ghost = neighbour.is_ghost != 0;
    return {is_ghost ? ghosts : field.data, is_ghost ? 0 : field.first_pack, field.depth, field.components};
  }
};

/// One run of a kernel: name what it reads, then call for_each_pack. Collective.
class Stencil {
 public:
  Stencil(const Lattice& lattice, Sites sites) : lattice_(lattice), sites_(sites), halo_(lattice.geometry()) {}

  /// field(x + offset). The kernel must not write those sites of the field.
  template <class T>
  Shifted<T> read(const Field& field, const Coordinate& offset) {
    const Shift& shift = lattice_.shift(sites_, offset);
    return {view<T>(field), static_cast<typename View<T>::Component*>(halo_.add(field, shift)),
            shift.neighbours.as<Neighbour>(), lattice_.packs(sites_).first};
  }

  /// Interior packs run while messages fly, and boundary packs after.
  template <int Blocks = 1, class Body>
  void for_each_pack(unsigned depth, const Body& body) {
    if (halo_.empty()) return quarry::for_each_pack<Blocks>(lattice_.packs(sites_), depth, body);

    const Lattice::Split& split = lattice_.split(sites_, halo_.shifts());
    halo_.start();
    // A GPU runs while the host is in MPI; a CPU takes turns.
    const std::uint64_t turns = device::is_gpu() ? 1 : 4;
    for (std::uint64_t turn = 0; turn < turns; ++turn) {
      const auto first = static_cast<unsigned>(split.interior.count * turn / turns);
      const auto end = static_cast<unsigned>(split.interior.count * (turn + 1) / turns);
      quarry::for_each_pack<Blocks>({first, end - first, split.interior.list}, depth, body);
      halo_.nudge();
    }
    halo_.finish();
    quarry::for_each_pack<Blocks>(split.boundary, depth, body);
  }

  /// For a few of the packs, which all wait for the halo.
  template <class Body>
  void for_packs(const PackSet& packs, const Body& body) {
    if (!halo_.empty()) {
      halo_.start();
      halo_.finish();
    }
    quarry::for_each_pack(packs, 1, body);
  }

 private:
  const Lattice& lattice_;
  Sites sites_;
  Halo halo_;
};

}  // namespace quarry

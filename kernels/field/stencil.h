// Kernels that read other sites. A boundary site is computed whole, by the interior's code, from the bits that
// a local neighbour would have held, so results do not depend on the grid.
#pragma once

#include "kernels/comm/halo.h"
#include "kernels/field/kernel.h"

namespace quarry {

using Lookup = std::conditional_t<kOnGpu, RunOfNeighbours, Neighbour>;

/// A field as it is seen at one offset, or at several.
template <class T>
struct Shifted {
  View<T> field;
  typename View<T>::Component* ghosts;
  const Neighbour* neighbours;
  unsigned first_reader;
  unsigned stride;

  /// Components past Count are left undefined.
  template <int Count = View<T>::kComponents>
  SITE T load(unsigned pack, unsigned source = 0) const {
    coming(pack, 0, source).template prefetch<Count>(0);
    return load<Count>(find(pack), source);
  }

  SITE Neighbour find(unsigned pack, unsigned offset = 0) const { return end_find(begin_find(pack, offset), pack); }

  /// The two loads of find, for a kernel that has other work to put between them.
  SITE Lookup begin_find(unsigned pack, unsigned offset = 0) const {
    const unsigned place = pack - first_reader;
    return reinterpret_cast<const Lookup*>(
        neighbours)[kOnGpu ? place / kInterleaved * stride + offset : std::size_t{offset} * stride + place];
  }
  SITE Neighbour end_find(Neighbour found, unsigned /*pack*/) const { return found; }
  SITE Neighbour end_find(RunOfNeighbours run, unsigned pack) const {
    const Neighbour difference = neighbours[run.pattern + (pack - first_reader) % kInterleaved];
    return same_bits_as<Neighbour>(run.first + same_bits_as<std::uint32_t>(difference));
  }

  template <int Count = View<T>::kComponents>
  SITE T load(Neighbour neighbour, unsigned source) const {
    return flipped<Count>(home_of(neighbour).template load<Count>(neighbour.pack, source), neighbour.flip);
  }

  /// What the next pack reads, for a CPU to prefetch.
  SITE View<T> coming(unsigned pack, unsigned offset = 0, unsigned source = 0) const {
    if constexpr (kOnGpu) {
      return {};
    } else {
      const Neighbour neighbour = find(pack + 1, offset);
      return View<T>::at(home_of(neighbour).address(neighbour.pack, source, 0));
    }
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
    return read_all<T>(field, {offset});
  }

  /// The same for several offsets, which share their ghosts and messages. With an Extract, the kernel must
  /// find its own way through the ghosts.
  template <class T>
  Shifted<T> read_all(const Field& field, const std::vector<Coordinate>& offsets, Extract extract = {}) {
    const StencilTable& shift = lattice_.shift(sites_, offsets);
    return {view<T>(field), static_cast<typename View<T>::Component*>(halo_.add(field, shift, std::move(extract))),
            shift.neighbours.as<Neighbour>(), lattice_.packs(sites_).first, shift.stride};
  }

  /// Interior packs run while messages fly, and boundary packs after.
  template <int Blocks = 1, class Body>
  void for_each_pack(unsigned depth, const Body& body) {
    if (halo_.empty()) return quarry::for_each_pack<Blocks>(lattice_.packs(sites_), depth, body);

    const Lattice::Split& split = lattice_.split(sites_, halo_.shifts());
    halo_.pack();
    if constexpr (kOnGpu) {
      // It runs while the host copies and is in MPI.
      quarry::for_each_pack<Blocks>(split.interior, depth, body);
      halo_.start();
    } else {
      halo_.start();
      constexpr std::uint64_t kTurns = 4;
      for (std::uint64_t turn = 0; turn < kTurns; ++turn) {
        const auto first = static_cast<unsigned>(split.interior.count * turn / kTurns);
        const auto end = static_cast<unsigned>(split.interior.count * (turn + 1) / kTurns);
        quarry::for_each_pack<Blocks>({first, end - first, split.interior.list}, depth, body);
        halo_.nudge();
      }
    }
    halo_.finish();
    quarry::for_each_pack<Blocks>(split.boundary, depth, body);
  }

  /// For a few of the packs, which all wait for the halo.
  template <class Body>
  void for_packs(const PackSet& packs, const Body& body) {
    if (!halo_.empty()) {
      halo_.pack();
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

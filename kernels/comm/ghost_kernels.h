// The kernel that starts an exchange. It is a template so that a stencil can project what it sends.
#pragma once

#include "kernels/comm/ghosts.h"
#include "kernels/device/loop.h"
#include "kernels/device/view.h"

namespace quarry {

/// So many consecutive components of a site. A GPU starts their loads together.
template <int Count, class P>
struct ComponentRun {
  using Pack = P;
  Complex<P> at[Count];
};

/// Replaces some lanes of `into` by lanes of `from`. A GPU's pack has only one.
template <class Run>
SITE void shuffle_into(Run& into, const Run& from, [[maybe_unused]] const LaneShuffle& shuffle) {
#ifdef __CUDACC__
  into = from;
#else
  const auto order = same_bits_as<HalfWords>(shuffle);
  UNROLL for (int c = 0; c < View<Run>::kComponents; ++c) {
    into.at[c] = {take_words(into.at[c].re, from.at[c].re, order), take_words(into.at[c].im, from.at[c].im, order)};
  }
#endif
}

template <class Run, class Read>
struct GatherKernel {
  SITE void operator()(unsigned pack, unsigned item) const {
    const PackPart* own = parts + std::size_t{pack} * stride;
    PackPart part = own[0];
    if (part.from == PackPart::kNone) return;
    const unsigned rhs = runs == 1 ? item : item / runs;
    const unsigned nth_run = item - rhs * runs;
    Run run{};
    shuffle_into(run, read(part, rhs, nth_run), shuffles[part.shuffle]);
    for (unsigned i = 1; !kOnGpu && i < stride && own[i].from != PackPart::kNone; ++i) {
      shuffle_into(run, read(own[i], rhs, nth_run), shuffles[own[i].shuffle]);
    }
    const View<Run> to{static_cast<typename View<Run>::Component*>(destinations[part.message]), 0, rhs_count,
                       runs * View<Run>::kComponents};
    to.store(run, pack, rhs, nth_run);
  }

  Read read;
  const PackPart* parts;
  const LaneShuffle* shuffles;
  unsigned stride, rhs_count, runs;
  GhostDestinations destinations;
};

/// Writes all messages, and this rank's lanes of the blended ghosts. read(part, rhs, n) gives the n-th Run of the
/// ghost.
template <class Run, class Read>
void gather_ghosts(const Ghosts& ghosts, const GhostDestinations& destinations, const Read& read) {
  const GhostPlan& plan = *ghosts.plan;
  const unsigned runs = ghosts.components / View<Run>::kComponents;
  for_each_index(
      plan.packs(), ghosts.rhs_count * runs,
      GatherKernel<Run, Read>{read, plan.from_field.parts.as<PackPart>(), plan.shuffles.as<LaneShuffle>(),
                              plan.from_field.stride, static_cast<unsigned>(ghosts.rhs_count), runs, destinations});
#ifdef __CUDACC__
  // This small kernel must not take a turn, or all the stencils would run in the same direction.
  device::next_launch_is_backwards();
#endif
}

}  // namespace quarry

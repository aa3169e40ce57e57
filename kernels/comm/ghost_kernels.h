// The kernel that writes messages and ghosts. It is a template so that a stencil can project what it sends.
#pragma once

#include "kernels/comm/ghosts.h"
#include "kernels/device/loop.h"
#include "kernels/device/view.h"

namespace quarry {

/// A Run is a ComplexArray. A GPU starts the loads of its components together.
template <class Run, class Read>
struct GhostKernel {
#ifdef __CUDACC__
  /// A pack has one lane, and so one part.
  SITE void operator()(unsigned index, unsigned item) const {
    const PackPart part = parts[first + index];
    if (part.from == PackPart::kNone) return;
    const unsigned rhs = runs == 1 ? item : item / runs;
    const unsigned nth_run = item - rhs * runs;
    array_at(destinations[part.message]).store(read(part, rhs, nth_run), first + index, rhs, nth_run);
  }
#else
  SITE void operator()(unsigned index, unsigned rhs) const {
    constexpr std::size_t kAhead = 4;
    const PackPart* own = parts + std::size_t{first + index} * stride;
    const View<Run> to = array_at(destinations[own->message]);
    for (unsigned nth_run = 0; nth_run < runs; ++nth_run) {
      // The packs of a face lie scattered, so the hardware cannot tell which come next.
      for (unsigned i = 0; index + kAhead < count && i < stride; ++i) {
        const PackPart& coming = own[kAhead * stride + i];
        if (coming.from != PackPart::kNone && coming.offset != PackPart::kInMessage)
          read.prefetch(coming, rhs, nth_run);
      }
      Run run{};
      for (const PackPart* part = own; part < own + stride && part->from != PackPart::kNone; ++part) {
        const auto order = same_bits_as<HalfWords>(shuffles[part->shuffle]);
        const auto take = [&](const Run& from) INLINED {
          UNROLL for (int c = 0; c < View<Run>::kComponents; ++c) {
            run.at[c] = {take_words(run.at[c].re, from.at[c].re, order),
                         take_words(run.at[c].im, from.at[c].im, order)};
          }
        };
        if (part->offset == PackPart::kInMessage) {
          take(to.load(part->from, rhs, nth_run));
        } else {
          take(read(*part, rhs, nth_run));
        }
      }
      to.store(run, first + index, rhs, nth_run);
    }
  }
#endif

  SITE View<Run> array_at(void* data) const {
    return {static_cast<typename View<Run>::Component*>(data), 0, rhs_count, runs * View<Run>::kComponents};
  }

  Read read;
  const PackPart* parts;
  const LaneShuffle* shuffles;
  unsigned stride, first, count, rhs_count, runs;
  GhostDestinations destinations;
};

/// read(part, rhs, n) gives the n-th Run of what a ghost takes from the field, and read.prefetch asks for it.
template <class Run, class Read>
void fill_ghosts(const GhostFill& fill, const Read& read) {
  const GhostPlan& plan = *fill.ghosts.plan;
  const auto rhs_count = static_cast<unsigned>(fill.ghosts.rhs_count);
  const unsigned runs = fill.ghosts.components / View<Run>::kComponents;
  for_each_index(fill.end - fill.first, kOnGpu ? rhs_count * runs : rhs_count,
                 GhostKernel<Run, Read>{read, plan.parts.as<PackPart>(), plan.shuffles.as<LaneShuffle>(), plan.stride,
                                        fill.first, fill.end - fill.first, rhs_count, runs, fill.destinations});
  // This small kernel must not take a turn, or all the stencils would run in the same direction.
  device::next_launch_is_backwards();
}

}  // namespace quarry

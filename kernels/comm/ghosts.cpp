#include "kernels/comm/ghost_kernels.h"

namespace quarry {
namespace {

/// Calls work(Run{}) with a run of components that divides the ghosts' sites.
template <class Work>
void with_component_run(const Ghosts& ghosts, const Work& work) {
  with_pack(ghosts.packing.precision, [&]<class P>(P) {
    if (ghosts.components % 3 == 0) return work(ComponentRun<3, P>{});
    work(ComponentRun<1, P>{});
  });
}

template <class Run>
struct ReadSites {
  SITE decltype(auto) operator()(const PackPart& part, unsigned rhs, unsigned nth_run) const {
    return field.load(part.from, rhs, nth_run);
  }

  View<Run> field;
};

template <class Run>
struct BlendKernel {
  SITE void operator()(unsigned index, unsigned rhs) const {
    const PackPart* own = parts + std::size_t{index} * stride;
    for (unsigned nth_run = 0; nth_run < ghosts.components / View<Run>::kComponents; ++nth_run) {
      Run run = ghosts.load(first + index, rhs, nth_run);
      for (unsigned i = 0; i < stride && own[i].from != PackPart::kNone; ++i) {
        shuffle_into(run, ghosts.load(own[i].from, rhs, nth_run), shuffles[own[i].shuffle]);
      }
      ghosts.store(run, first + index, rhs, nth_run);
    }
  }

  View<Run> ghosts;
  const PackPart* parts;
  const LaneShuffle* shuffles;
  unsigned stride, first;
};

}  // namespace

void gather_sites(const PackArray& field, const Ghosts& ghosts, const GhostDestinations& destinations) {
  with_component_run(ghosts, [&]<class Run>(const Run&) {
    gather_ghosts<Run>(ghosts, destinations, ReadSites<Run>{view<Run>(field)});
  });
}

void blend_ghosts(const Ghosts& ghosts, unsigned first, unsigned end) {
  const GhostPlan& plan = *ghosts.plan;
  const PartList& list = plan.from_messages;
  with_component_run(ghosts, [&]<class Run>(const Run&) {
    const View<Run> array{reinterpret_cast<typename View<Run>::Component*>(ghosts.data), 0,
                          static_cast<unsigned>(ghosts.rhs_count), static_cast<unsigned>(ghosts.components)};
    const PackPart* parts = list.parts.as<PackPart>() + std::size_t{first - plan.blended.first} * list.stride;
    for_each_index(end - first, ghosts.rhs_count,
                   BlendKernel<Run>{array, parts, plan.shuffles.as<LaneShuffle>(), list.stride, first});
  });
}

}  // namespace quarry

#include "kernels/comm/site_tables.h"

#include <omp.h>

#include <algorithm>
#include <numeric>

namespace quarry {

namespace {

template <class T, class Function>
std::vector<T> for_each_slot(const Geometry& geometry, const Layout& layout, const Function& function) {
  std::vector<T> values(std::size_t{layout.packs(Sites::all).count} * layout.lanes());
#pragma omp parallel for schedule(static)
  for (std::size_t slot = 0; slot < values.size(); ++slot) values[slot] = function(geometry.global(layout.site(slot)));
  return values;
}

}  // namespace

SiteTables::SiteTables(const Geometry& geometry, int lanes)
    : geometry_(geometry),
      layout_(geometry_, lanes),
      global_indices_(Buffer::holding(for_each_slot<std::uint64_t>(
          geometry_, layout_, [&](const Coordinate& x) { return index_of(x, geometry_.extents); }))),
      slots_(Buffer::holding(layout_.slots())) {}

Buffer SiteTables::tabulate(const Labeller& label) const {
  return Buffer::holding(for_each_slot<int>(geometry_, layout_, label));
}

const int* SiteTables::labels(const std::string& name, const Labeller& label) const {
  Buffer& table = labels_[name];
  if (table.data() == nullptr) table = tabulate(label);
  return table.as<int>();
}

const int* SiteTables::slots_in(const Layout& other) const {
  return labels("slots in packs of " + std::to_string(other.lanes()),
                [&](const Coordinate& x) { return other.slot(wrapped(x, geometry_.local)); });
}

const StencilTable& SiteTables::stencil_table(Sites sites, const std::vector<Coordinate>& offsets) const {
  return stencils_.try_emplace({sites, offsets}, geometry_, layout_, sites, offsets).first->second;
}

const SiteTables::InteriorFirst& SiteTables::interior_first(Sites sites,
                                                            const std::vector<const StencilTable*>& stencils) const {
  if (const auto found = orders_.find(stencils); found != orders_.end()) return found->second;

  const PackSet all = packs(sites);
  // Runs of packs stay together, or a GPU's loads would not coalesce and a CPU would prefetch the wrong packs.
  std::vector<bool> run_waits(all.count / device::kItemBlock + 1);
  for (const StencilTable* table : stencils) {
    for (unsigned i = 0; i < all.count; ++i) {
      if (table->reads_ghost[i]) run_waits[i / device::kItemBlock] = true;
    }
  }
  std::vector<unsigned> order;
  const auto append = [&](unsigned begin, unsigned end, bool waits) {
    for (unsigned place = begin; place < end; ++place) {
      const unsigned pack = all.nth(place);
      if (run_waits[(pack - all.first) / device::kItemBlock] == waits) order.push_back(pack);
    }
    return static_cast<unsigned>(order.size());
  };

  InteriorFirst& made = orders_[stencils];
  made.interior = append(0, all.count, false);
  for (int chunk = 0; chunk < kChunks; ++chunk) {
    made.ends[chunk] = append(chunk == 0 ? 0 : chunk_end(all.count, chunk - 1), chunk_end(all.count, chunk), true);
  }
  made.list = Buffer::holding(order);
  made.packs = {0, all.count, made.list.as<unsigned>()};
  return made;
}

const std::vector<PackSet>& SiteTables::packs_by_label(const std::string& name, int count,
                                                       const Labeller& label) const {
  auto& [list, sets] = lists_[name];
  if (!sets.empty()) return sets;
  const PackSet all = packs(Sites::all);
  const int lanes = layout_.lanes();
  // Each thread sorts a range of places, and the ranges are then joined in order.
  using ByLabel = std::vector<std::vector<unsigned>>;
  std::vector<ByLabel> ranges(omp_get_max_threads(), ByLabel(count));
#pragma omp parallel for schedule(static)
  for (unsigned place = 0; place < all.count; ++place) {
    const unsigned pack = all.nth(place);
    for (int lane = 0; lane < lanes; ++lane) {
      auto& own = ranges[omp_get_thread_num()][label(geometry_.global(layout_.site(pack * lanes + lane)))];
      if (own.empty() || own.back() != pack) own.push_back(pack);
    }
  }
  std::vector<unsigned> joined;
  joined.reserve(all.count);
  for (int i = 0; i < count; ++i) {
    const auto first = static_cast<unsigned>(joined.size());
    for (const ByLabel& range : ranges) joined.insert(joined.end(), range[i].begin(), range[i].end());
    sets.push_back({first, static_cast<unsigned>(joined.size()) - first});
  }
  list = Buffer::holding(joined);
  for (PackSet& set : sets) set.list = list.as<unsigned>();
  return sets;
}

PackSet SiteTables::slice(int local_time) const {
  const int slices = geometry_.local[kTime];
  return packs_by_label("slices", slices, [=](const Coordinate& x) { return x[kTime] % slices; })[local_time];
}

}  // namespace quarry

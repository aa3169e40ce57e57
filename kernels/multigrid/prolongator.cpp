// P is stored as tiles whose rows are the sites of a group, and whose columns are eight vectors. Their order is
// [chirality][group][component within the chirality][vectors].
#include "kernels/multigrid/prolongator.h"

#include "kernels/multigrid/product_shape.h"

namespace quarry {
namespace {

static_assert(Aggregates::kGroupSites == kTileSide);

struct ProlongatorView {
  ProlongatorView(const Aggregates& aggregates, const Buffer& buffer, const Field& fine, int vector_count)
      : all_tiles(buffer.as<Tile>()),
        sites(aggregates.sites()),
        groups(aggregates.groups(Sites::all).size()),
        local_sites(aggregates.fine().local_volume()),
        components(fine.components() / 2),
        vectors(vector_count),
        own(view<Complex<Floats>>(fine)) {}

  [[nodiscard]] constexpr unsigned tiles_in_row() const { return vectors / kTileSide; }
  [[nodiscard]] constexpr unsigned tiles_in_group() const { return components * tiles_in_row(); }

  SITE Tile* tiles_of(unsigned chirality, unsigned group) const {
    return all_tiles + (std::size_t{chirality} * groups + group) * tiles_in_group();
  }

  /// Returns null for an empty place.
  SITE float* fine_number(Aggregates::Site site, unsigned rhs, unsigned component) const {
    if (site.slot < local_sites) return number_at(own, site.slot, rhs, component);
    return site.slot == Aggregates::Site::kNone ? nullptr : number_at(fetched, site.slot - local_sites, rhs, component);
  }

  Tile* all_tiles;
  const Aggregates::Site* sites;
  unsigned groups, local_sites;
  /// Both are for one chirality.
  unsigned components, vectors;
  View<Complex<Floats>> own, fetched{};
};

/// One product for each group and chirality.
struct Prolongation {
  static constexpr bool kIsAdjoint = false;
  static constexpr bool kSharesSegments = false;

  struct Task {
    const Tile* tiles;
    unsigned segments;
    Aggregates::Group group;
    unsigned chirality;
  };

  SITE Task task(unsigned index) const {
    const Aggregates::Group group = groups[index / 2];
    return {p.tiles_of(index % 2, group.number), 1, group, index % 2};
  }
  SITE const float* input(const Task& task, unsigned /*segment*/, unsigned i) const {
    return number_at(coarse, task.group.coarse_slot, 0, task.chirality * p.vectors + i);
  }
  SITE void store(const Task& task, unsigned row, unsigned rhs, Number<float> sum) const {
    const unsigned slot = p.sites[task.group.number * kTileSide + row % kTileSide].slot;
    if (slot >= p.local_sites) return;
    store_number(number_at(p.own, slot, rhs, task.chirality * p.components + row / kTileSide), sum);
  }

  ProlongatorView p;
  const Aggregates::Group* groups;
  View<Complex<Floats>> coarse;
};

/// One product for each chirality and aggregate, with a segment for each group.
struct Restriction {
  static constexpr bool kIsAdjoint = true;
  static constexpr bool kSharesSegments = true;

  struct Task {
    const Tile* tiles;
    unsigned segments, first_group, coarse_slot, chirality;
  };

  SITE Task task(unsigned index) const {
    const Aggregates::Aggregate aggregate = aggregates[index % count];
    const unsigned first = sites == Sites::even ? aggregate.first_even : aggregate.first;
    const unsigned end = sites == Sites::odd ? aggregate.first_even : aggregate.end;
    return {p.tiles_of(index / count, first), end - first, first, aggregate.coarse_slot, index / count};
  }
  SITE const float* input(const Task& task, unsigned segment, unsigned i) const {
    const Aggregates::Site site = p.sites[(task.first_group + segment) * kTileSide + i];
    return (site.lower_faces & faces) == faces ? p.fine_number(site, 0, task.chirality * p.components) : nullptr;
  }
  SITE void store(const Task& task, unsigned row, unsigned rhs, Number<float> sum) const {
    store_number(number_at(coarse, task.coarse_slot, rhs, task.chirality * p.vectors + row), sum);
  }

  ProlongatorView p;
  const Aggregates::Aggregate* aggregates;
  unsigned count;
  Sites sites;
  unsigned faces;
  View<Complex<Floats>> coarse;
};

void fill_tiles(const ProlongatorView& p, const Aggregates::Group* groups, unsigned first) {
  for_each_index(
      p.groups * kTileSide, 2 * p.components, SITE_LAMBDA(unsigned index, unsigned component) {
        const unsigned group = groups[index / kTileSide].number;
        const unsigned row = index % kTileSide;
        const float* from = p.fine_number(p.sites[group * kTileSide + row], 0, component);
        Tile* tiles = p.tiles_of(component / p.components, group) + component % p.components * p.tiles_in_row();
        for (unsigned rhs = 0; rhs < p.own.rhs_count; ++rhs) {
          const Number<float> z =
              from != nullptr ? load_number(from + rhs * p.own.components * kComponentStride) : Number<float>{};
          tiles[(first + rhs) / kTileSide].set(row, (first + rhs) % kTileSide, z.re, z.im);
        }
      });
}

}  // namespace

Prolongator::Prolongator(const Aggregates& aggregates, SiteType fine_type, int vectors)
    : aggregates_(&aggregates),
      fine_type_(fine_type),
      vectors_(vectors),
      tiles_(sizeof(Tile) * aggregates.groups(Sites::all).size() * fine_type.components() * vectors / kTileSide) {}

void Prolongator::set_vectors(int first, const Field& vectors) {
  const PackArray fetched = aggregates_->fetch(vectors, Sites::all);
  ProlongatorView p(*aggregates_, tiles_, vectors, vectors_);
  p.fetched = view<Complex<Floats>>(fetched);
  fill_tiles(p, aggregates_->groups(Sites::all).data(), first);
}

Field Prolongator::prolong(const Field& coarse, Sites sites, const RhsMask& active) const {
  Field fine(fine_shape(sites), coarse.rhs_count());
  const ProlongatorView p(*aggregates_, tiles_, fine, vectors_);
  const std::span<const Aggregates::Group> groups = aggregates_->groups(sites);
  const ProductShape shape{.row_tiles = p.components,
                           .depth_tiles = p.tiles_in_row(),
                           .row_stride = p.tiles_in_row(),
                           .depth_stride = 1,
                           .segment_stride = p.tiles_in_group(),
                           .input_stride = kTileSide};
  for_each_product(2 * groups.size(), acting_on(coarse, active, shape),
                   Prolongation{p, groups.data(), view<Complex<Floats>>(coarse)});
  return fine;
}

Field Prolongator::restrict(const Field& fine, const RhsMask& active, std::optional<int> face) const {
  Field coarse(coarse_shape(), fine.rhs_count());
  const PackArray fetched = aggregates_->fetch(fine, fine.sites());
  ProlongatorView p(*aggregates_, tiles_, fine, vectors_);
  p.fetched = view<Complex<Floats>>(fetched);
  const std::span<const Aggregates::Aggregate> aggregates = aggregates_->aggregates();
  const auto count = static_cast<unsigned>(aggregates.size());
  const ProductShape shape{.row_tiles = p.tiles_in_row(),
                           .depth_tiles = p.components,
                           .row_stride = 1,
                           .depth_stride = p.tiles_in_row(),
                           .segment_stride = p.tiles_in_group(),
                           .input_stride = 1};
  for_each_product(
      2 * count, acting_on(fine, active, shape),
      Restriction{p, aggregates.data(), count, fine.sites(), face ? 1U << *face : 0, view<Complex<Floats>>(coarse)});
  aggregates_->complete(coarse);
  return coarse;
}

}  // namespace quarry

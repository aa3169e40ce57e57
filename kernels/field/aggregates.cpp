#include "kernels/field/aggregates.h"

#include <algorithm>
#include <numeric>

namespace quarry {
namespace {

/// How many ranks along each direction hold the same part of the coarse lattice.
Coordinate copies_along(const Geometry& fine, const Coordinate& coarse_extents) {
  Coordinate copies{};
  for (int mu = 0; mu < kDirections; ++mu) copies[mu] = fine.grid[mu] / std::gcd(fine.grid[mu], coarse_extents[mu] / 2);
  return copies;
}

Coordinate quotients(Coordinate x, const Coordinate& divisors) {
  for (int mu = 0; mu < kDirections; ++mu) x[mu] /= divisors[mu];
  return x;
}

SplitRanks ranks_of_own_copy(const Geometry& fine, const Coordinate& coarse_extents) {
  const Coordinate copies = copies_along(fine, coarse_extents);
  return {fine.ranks, static_cast<int>(index_of(wrapped(fine.rank_coordinate, copies), copies)),
          static_cast<int>(index_of(quotients(fine.rank_coordinate, copies), quotients(fine.grid, copies)))};
}

Geometry coarse_geometry(const Geometry& fine, const Coordinate& extents, MPI_Comm ranks) {
  const Coordinate copies = copies_along(fine, extents);
  Geometry coarse(ranks, extents, quotients(fine.grid, copies));
  // Each rank's coarse sites must lie over its fine ones.
  std::iota(coarse.rank_at.begin(), coarse.rank_at.end(), 0);
  coarse.rank_coordinate = quotients(fine.rank_coordinate, copies);
  coarse.forced_halos = fine.forced_halos;
  return coarse;
}

/// Lists the sites of this rank's aggregates, and what it needs from other ranks.
struct AggregateLists {
  AggregateLists(const Lattice& fine_lattice, const Lattice& coarse_lattice)
      : fine(fine_lattice.geometry()),
        coarse(coarse_lattice.geometry()),
        layout(fine_lattice.tables(Precision::float32).layout()) {
    const Layout& coarse_layout = coarse_lattice.tables(Precision::float32).layout();
    sites.reserve(fine_lattice.local_volume());
    for (unsigned slot = 0; slot < coarse_lattice.local_volume(); ++slot) {
      const Coordinate place = coarse.global(coarse_layout.site(slot));
      const Coordinate first = corner_of(place, 0);
      const Coordinate end = corner_of(place, 1);
      if (meets_this_rank(first, end)) {
        add_aggregate(slot, first, end);
      } else {
        missing.push_back({rank_of(first), slot, slot});
      }
    }
  }

  /// The first site of the aggregate that lies `offset` further along every direction.
  [[nodiscard]] Coordinate corner_of(Coordinate place, int offset) const {
    for (int mu = 0; mu < kDirections; ++mu) place[mu] = (place[mu] + offset) * fine.extents[mu] / coarse.extents[mu];
    return place;
  }

  [[nodiscard]] bool meets_this_rank(const Coordinate& first, const Coordinate& end) const {
    const Coordinate origin = fine.global({});
    for (int mu = 0; mu < kDirections; ++mu) {
      if (end[mu] <= origin[mu] || first[mu] >= origin[mu] + fine.local[mu]) return false;
    }
    return true;
  }

  [[nodiscard]] int rank_of(const Coordinate& x) const {
    return fine.rank_at[index_of(quotients(x, fine.local), fine.grid)];
  }

  void add_aggregate(unsigned coarse_slot, const Coordinate& first, const Coordinate& end) {
    for (std::vector<Aggregates::Site>& list : by_parity) list.clear();
    const bool is_whole = rank_of(first) == rank_of({end[0] - 1, end[1] - 1, end[2] - 1, end[3] - 1});
    for (Coordinate x = first; x[kTime] < end[kTime];) {
      const int parity = (x[0] + x[1] + x[2] + x[3]) % 2;
      Aggregates::Site site{layout.slot(wrapped(x, fine.local))};
      if (const int rank = is_whole ? fine.rank : rank_of(x); rank != fine.rank) {
        fetched[parity].push_back({rank, site.slot, fetched_count()});
        site.slot = volume_of(fine.local) + fetched[parity].back().to;
      }
      for (int mu = 0; mu < kDirections; ++mu) site.lower_faces |= static_cast<unsigned>(x[mu] == first[mu]) << mu;
      by_parity[parity].push_back(site);
      for (int mu = 0; ++x[mu] == end[mu] && mu < kTime; ++mu) x[mu] = first[mu];
    }
    const unsigned first_odd = group_count();
    add_groups(by_parity[1], coarse_slot, groups[1]);
    const unsigned first_even = group_count();
    add_groups(by_parity[0], coarse_slot, groups[0]);
    aggregates.push_back({coarse_slot, first_odd, first_even, group_count()});
  }

  void add_groups(const std::vector<Aggregates::Site>& added, unsigned coarse_slot,
                  std::vector<Aggregates::Group>& list) {
    for (std::size_t i = 0; i < added.size(); i += Aggregates::kGroupSites) {
      list.push_back({group_count(), coarse_slot, added[i].slot});
      for (std::size_t j = i; j < i + Aggregates::kGroupSites; ++j) {
        sites.push_back(j < added.size() ? added[j] : Aggregates::Site{});
      }
    }
  }

  [[nodiscard]] unsigned group_count() const { return sites.size() / Aggregates::kGroupSites; }
  [[nodiscard]] unsigned fetched_count() const { return fetched[0].size() + fetched[1].size(); }
  [[nodiscard]] unsigned first_slot_of(unsigned group) const { return sites[group * Aggregates::kGroupSites].slot; }

  const Geometry &fine, &coarse;
  const Layout& layout;
  std::vector<Aggregates::Aggregate> aggregates;
  std::vector<Aggregates::Site> sites;
  /// The even ones, and the odd ones.
  std::array<std::vector<Aggregates::Group>, 2> groups;
  std::array<std::vector<SiteExchange::Wanted>, 2> fetched;
  std::vector<SiteExchange::Wanted> missing;
  /// The sites of the aggregate in hand.
  std::array<std::vector<Aggregates::Site>, 2> by_parity;
};

}  // namespace

const Aggregates& Lattice::coarsened_to(const Coordinate& extents) const {
  std::shared_ptr<const Aggregates>& found = aggregates_[extents];
  if (!found) found = std::make_shared<Aggregates>(*this, extents);
  return *found;
}

Aggregates::Aggregates(const Lattice& fine, const Coordinate& coarse_extents)
    : fine_(fine),
      copy_(ranks_of_own_copy(fine.geometry(), coarse_extents)),
      coarse_(coarse_geometry(fine.geometry(), coarse_extents, copy_.comm())) {
  AggregateLists lists(fine, coarse_);
  // Sites that share a cache line belong to different aggregates, which must therefore be visited together.
  std::ranges::sort(lists.aggregates, {}, [&](const Aggregate& one) { return lists.first_slot_of(one.first); });
  std::vector<Group> groups;
  for (const int parity : {1, 0}) {
    std::ranges::sort(lists.groups[parity], {}, &Group::first_slot);
    groups.insert(groups.end(), lists.groups[parity].begin(), lists.groups[parity].end());
  }
  odd_groups_ = lists.groups[1].size();
  fetched_sites_ = lists.fetched_count();
  aggregates_ = Buffer::holding(lists.aggregates);
  groups_ = Buffer::holding(groups);
  sites_ = Buffer::holding(lists.sites);

  MPI_Comm ranks = fine.geometry().ranks;
  even_fetch_.emplace(ranks, lists.fetched[0]);
  odd_fetch_.emplace(ranks, lists.fetched[1]);
  completion_.emplace(ranks, lists.missing);
}

std::span<const Aggregates::Group> Aggregates::groups(Sites sites) const {
  const std::span<const Group> all = span_of<Group>(groups_);
  if (sites == Sites::all) return all;
  return sites == Sites::odd ? all.first(odd_groups_) : all.subspan(odd_groups_);
}

PackArray Aggregates::fetch(const PackArray& field, Sites sites) const {
  const unsigned lanes = field.packing().lanes;
  PackArray fetched(field.packing(), {.count = (fetched_sites_ + lanes - 1) / lanes}, field.components(),
                    field.rhs_count());
  if (sites != Sites::even) odd_fetch_.value().run(field, fetched);
  if (sites != Sites::odd) even_fetch_.value().run(field, fetched);
  return fetched;
}

}  // namespace quarry

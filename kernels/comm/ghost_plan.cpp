#include "kernels/comm/ghost_plan.h"

#include <algorithm>

namespace quarry {
namespace {

constexpr std::array<int, 8> kNoLanes{-1, -1, -1, -1, -1, -1, -1, -1};

void set_parts(GhostPlan& plan, const std::vector<std::pair<unsigned, PackPart>>& parts) {
  std::vector<unsigned> counts(plan.packs());
  for (const auto& [pack, part] : parts) plan.stride = std::max(plan.stride, ++counts[pack]);
  std::vector<PackPart> table(std::size_t{plan.packs()} * plan.stride);
  for (const auto& [pack, part] : parts) table[std::size_t{pack} * plan.stride + --counts[pack]] = part;
  plan.parts = Buffer::holding(table);
}

}  // namespace

unsigned GhostPlanner::ghost_with(std::span<const SitePlace> sites, int offset) {
  // Lane 0's slot fixes the slots of the other lanes, and each lane's owner is one of 3^4 ranks.
  std::uint64_t owners = 0;
  for (const SitePlace& site : sites) {
    for (const int distance : site.rank_offset) owners = 3 * owners + (distance + 1);
  }
  const std::uint64_t pattern = owner_patterns_.try_emplace(owners, owner_patterns_.size()).first->second;
  const auto [entry, is_new] = known_.try_emplace(pattern << 32 | sites.front().slot, ghosts_.size());
  if (is_new) ghosts_.push_back(add_ghost(sites, offset));
  return entry->second;
}

GhostPlanner::Place GhostPlanner::add_ghost(std::span<const SitePlace> sites, int offset) {
  const Coordinate& first_side = sites.front().rank_offset;
  if (std::ranges::count(sites, first_side, &SitePlace::rank_offset) == lanes_) {
    Section& message = messages_[first_side];
    Lanes lanes = kNoLanes;
    for (int lane = 0; lane < lanes_; ++lane) lanes[lane] = static_cast<int>(sites[lane].slot % lanes_);
    message.from_field.emplace_back(message.packs, part_of(sites.front().slot, lanes, offset));
    return {&message, message.packs++};
  }

  for (auto site = sites.begin(); site != sites.end(); ++site) {
    const bool is_new_side = std::ranges::find(sites, site->rank_offset, &SitePlace::rank_offset) == site;
    if (is_new_side) add_blended_lanes(sites, site->rank_offset, offset, blended_.packs);
  }
  return {&blended_, blended_.packs++};
}

void GhostPlanner::add_blended_lanes(std::span<const SitePlace> sites, const Coordinate& side, int offset,
                                     unsigned ghost) {
  Lanes from_field = kNoLanes;
  if (side == Coordinate{}) {
    for (int lane = 0; lane < lanes_; ++lane) {
      if (sites[lane].rank_offset == side) from_field[lane] = static_cast<int>(sites[lane].slot % lanes_);
    }
    blended_.from_field.emplace_back(ghost, part_of(sites.front().slot, from_field, offset));
    return;
  }

  Section& message = messages_[side];
  if (message.free_lanes < std::ranges::count(sites, side, &SitePlace::rank_offset)) {
    message.open_pack = message.packs++;
    message.free_lanes = lanes_;
  }
  Lanes from_message = kNoLanes;
  for (int lane = 0; lane < lanes_; ++lane) {
    if (sites[lane].rank_offset != side) continue;
    from_message[lane] = lanes_ - message.free_lanes--;
    from_field[from_message[lane]] = static_cast<int>(sites[lane].slot % lanes_);
  }
  message.from_field.emplace_back(message.open_pack, part_of(sites.front().slot, from_field, offset));
  blends_.push_back({ghost, {&message, message.open_pack}, shuffle_of(from_message)});
}

/// All lanes of a ghost lie in the same pack of their owners.
PackPart GhostPlanner::part_of(unsigned slot, const Lanes& lanes, int offset) {
  return {slot / lanes_, shuffle_of(lanes), static_cast<std::uint8_t>(offset)};
}

std::uint16_t GhostPlanner::shuffle_of(const Lanes& lanes) {
  const auto [entry, is_new] = shuffle_numbers_.try_emplace(lanes, shuffles_.size());
  if (!is_new) return entry->second;
  LaneShuffle& shuffle = shuffles_.emplace_back();
  const int words = static_cast<int>(shuffle.words.size());
  const int width = words / lanes_;
  for (int word = 0; word < words; ++word) {
    shuffle.words[word] = lanes[word / width] < 0 ? -1 : lanes[word / width] * width + word % width;
  }
  return entry->second;
}

void GhostPlanner::end_chunk(int chunk) {
  blended_.range.ends[chunk] = blended_.packs;
  for (auto& [side, message] : messages_) message.range.ends[chunk] = message.packs;
}

GhostPlan GhostPlanner::finish(const Geometry& geometry) {
  GhostPlan plan;
  std::vector<std::pair<unsigned, PackPart>> parts;
  unsigned packs = 0;
  const auto append = [&](Section& section) {
    // A GPU interleaves the packs of a warp, so only whole warps can travel on their own.
    const unsigned unit = lanes_ == 1 ? device::kItemBlock : 1;
    section.range.first = packs;
    for (unsigned& end : section.range.ends) end = packs + (end + unit - 1) / unit * unit;
    for (auto [pack, part] : section.from_field) {
      part.message = static_cast<std::uint8_t>(plan.messages.size());
      parts.emplace_back(packs + pack, part);
    }
    packs = section.range.ends.back();
  };

  // All ranks have the same layout, so what this rank needs from one side is what it must send to the opposite side.
  for (auto& [side, message] : messages_) {
    append(message);
    plan.messages.push_back(
        {geometry.neighbour({-side[0], -side[1], -side[2], -side[3]}), geometry.neighbour(side), message.range});
  }
  append(blended_);
  plan.blended = blended_.range;

  const auto own = static_cast<std::uint8_t>(plan.messages.size());
  for (const Blend& blend : blends_) {
    parts.emplace_back(plan.blended.first + blend.ghost,
                       PackPart{blend.from.in_array(), blend.shuffle, PackPart::kInMessage, own});
  }
  set_parts(plan, parts);
  plan.shuffles = Buffer::holding(shuffles_);
  return plan;
}

}  // namespace quarry

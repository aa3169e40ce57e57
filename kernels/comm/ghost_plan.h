// How the ghost packs of one stencil are filled, by operations on whole packs.
//
// Where a partitioned direction is not one of the lanes' directions, a ghost is a pack of the next rank, and is read
// where its message puts it. Otherwise only some lanes leave the local lattice. With two lanes along t:
//
//   this rank               next rank
//   lane 0     lane 1       lane 0     lane 1
//   a0 . . .   a1 . . .  |  b0 . . .   b1 . . .      the last sites of both lanes need the ghost (a1, b0)
//
// The sender merges such lanes of several packs into whole message packs, so no idle lane travels. The receiver blends
// each ghost from its own pack and a message pack. Both are shuffles with constant patterns.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <span>
#include <unordered_map>
#include <vector>

#include "kernels/comm/geometry.h"
#include "kernels/device/buffer.h"

namespace quarry {

/// A kernel's packs, in the order in which it runs, are divided into chunks. Messages are sorted by the chunk that
/// first needs them, so the kernel can start while most of them are still on their way.
inline constexpr int kChunks = 4;

/// The first chunk is short, since its messages hide behind nothing. The others grow slowly enough that each one's
/// messages arrive during the one before, if the halo takes up to two thirds as long as the kernel.
inline unsigned chunk_end(unsigned packs, int chunk) {
  constexpr std::array<std::uint64_t, kChunks> kSixteenths{2, 5, 10, 16};
  constexpr unsigned kUnit = 2 * device::kItemBlock;
  return std::min<std::uint64_t>(packs, (packs * kSixteenths[chunk] / 16 + kUnit - 1) / kUnit * kUnit);
}

/// For each 32-bit word of a pack, the word of another pack that replaces it, or -1.
struct alignas(32) LaneShuffle {
  std::array<std::int32_t, 8> words;
};

/// Some lanes of the pack `from`, on their way into a ghost pack or a message pack.
struct alignas(8) PackPart {
  static constexpr std::uint32_t kNone = ~0U;
  static constexpr std::uint8_t kInMessage = 0xff;

  std::uint32_t from = kNone;
  std::uint16_t shuffle = 0;
  /// For a pack of the field, the first of the stencil's offsets that reads it. Otherwise it is kInMessage.
  std::uint8_t offset = 0;
  /// The message that it is for. One past the last message stands for this rank.
  std::uint8_t message = 0;
};

/// The ghost array holds each message's packs, and then the blended ghosts. It is laid out alike on every rank, so a
/// sender writes a message pack to the index that it has in the receiver's array.
struct GhostPlan {
  /// A rank has at most 3^4 - 1 neighbours.
  static constexpr int kMaxMessages = 80;

  struct Range {
    unsigned first = 0;
    /// For each chunk, the end of the packs that it or an earlier one needs.
    std::array<unsigned, kChunks> ends{};
  };

  struct Message {
    int to_rank, from_rank;
    Range packs;
  };

  [[nodiscard]] unsigned packs() const { return blended.ends.back(); }

  std::vector<Message> messages;
  Range blended;
  /// What each pack of the ghost array is made of: `stride` entries, which end early with kNone.
  Buffer parts;
  unsigned stride = 1;
  Buffer shuffles;
};

/// Where a site lies.
struct SitePlace {
  /// The offset of its owner from this rank, in the grid of ranks.
  Coordinate rank_offset;
  unsigned slot;
};

/// Collects the ghosts in the order in which a kernel needs them.
class GhostPlanner {
 public:
  explicit GhostPlanner(int lanes) : lanes_(lanes) {}

  /// Returns a number for the ghost that has these sites in its lanes. Offsets that need the same ghost share it.
  unsigned ghost_with(std::span<const SitePlace> sites, int offset);
  /// Says that all ghosts which this chunk needs have been asked for.
  void end_chunk(int chunk);

  GhostPlan finish(const Geometry& geometry);
  /// After finish(): a ghost's index in the ghost array.
  [[nodiscard]] unsigned index_of_ghost(unsigned ghost) const { return ghosts_[ghost].in_array(); }

 private:
  /// One message's packs, or the blended ghosts.
  struct Section {
    /// Each with its pack, counted within the section.
    std::vector<std::pair<unsigned, PackPart>> from_field;
    unsigned packs = 0;
    /// The last message pack that has lanes to spare.
    unsigned open_pack = 0;
    int free_lanes = 0;
    GhostPlan::Range range;
  };

  struct Place {
    [[nodiscard]] unsigned in_array() const { return section->range.first + pack; }

    const Section* section;
    unsigned pack;
  };

  struct Blend {
    unsigned ghost;
    Place from;
    std::uint16_t shuffle;
  };

  /// For each lane, the lane that it is taken from, or -1.
  using Lanes = std::array<int, 8>;

  Place add_ghost(std::span<const SitePlace> sites, int offset);
  void add_blended_lanes(std::span<const SitePlace> sites, const Coordinate& side, int offset, unsigned ghost);
  PackPart part_of(unsigned slot, const Lanes& lanes, int offset);
  std::uint16_t shuffle_of(const Lanes& lanes);

  int lanes_;
  std::map<Coordinate, Section> messages_;
  Section blended_;
  std::vector<Blend> blends_;
  std::vector<Place> ghosts_;
  std::unordered_map<std::uint64_t, unsigned> owner_patterns_, known_;
  std::map<Lanes, std::uint16_t> shuffle_numbers_;
  std::vector<LaneShuffle> shuffles_;
};

}  // namespace quarry

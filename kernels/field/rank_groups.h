// Equal groups of a lattice's ranks, each of which holds the whole lattice on a coarser grid. Different groups can then
// solve for different sources, with fewer halos. Every call is collective over all groups.
#pragma once

#include "kernels/comm/ranks.h"
#include "kernels/field/errors.h"
#include "kernels/field/field.h"

namespace quarry {

class RankGroups {
 public:
  /// `count` must divide the number of ranks. A group's ranks are consecutive, so they share a node if they can.
  RankGroups(const Lattice& whole, int count);

  [[nodiscard]] int count() const { return count_; }
  /// This rank's group, and its lattice.
  [[nodiscard]] int index() const { return index_; }
  [[nodiscard]] const Lattice& lattice() const { return lattice_; }

  /// Gives every group a copy of a field on all sites of the whole lattice.
  [[nodiscard]] Field copy_to_all(const Field& field) const;
  /// Spreads one group's field over all ranks. The other groups pass null.
  [[nodiscard]] Field take_from(int group, const Field* own, SiteType type, int rhs_count) const;
  /// Gives all ranks the numbers of one group.
  void share_from(int group, std::vector<double>& numbers) const;

  /// Each group runs `work` at its own pace, while all call `progress` together. If one group throws a NumericalError,
  /// all do.
  void run_apart(const std::function<void(const Progress&)>& work, const Progress& progress) const;

 private:
  /// A rank whose part of the whole lattice lies in this rank's part of the group's lattice.
  struct Piece {
    int rank;
    Buffer slots;
  };

  const Lattice& whole_;
  int count_, group_size_, index_;
  SplitRanks group_;
  Lattice lattice_;
  std::vector<Piece> pieces_;
  /// For each group, the rank that holds this rank's part of the whole lattice.
  std::vector<int> holders_;
};

}  // namespace quarry

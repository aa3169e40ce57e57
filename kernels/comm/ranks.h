// Small helpers around MPI communicators. All are collective.
#pragma once

#include <mpi.h>

#include <exception>
#include <vector>

namespace quarry {

inline int rank_in(MPI_Comm ranks) {
  int rank = 0;
  MPI_Comm_rank(ranks, &rank);
  return rank;
}

inline int size_of(MPI_Comm ranks) {
  int size = 0;
  MPI_Comm_size(ranks, &size);
  return size;
}

inline bool true_on_all(MPI_Comm ranks, bool is_true) {
  int verdict = is_true ? 1 : 0;
  MPI_Allreduce(MPI_IN_PLACE, &verdict, 1, MPI_INT, MPI_MIN, ranks);
  return verdict == 1;
}

/// Every rank's value, by rank.
template <class T>
std::vector<T> gather_from_all(MPI_Comm ranks, const T& value) {
  std::vector<T> values(size_of(ranks));
  MPI_Allgather(&value, sizeof(T), MPI_BYTE, values.data(), sizeof(T), MPI_BYTE, ranks);
  return values;
}

/// An exception may be one rank's alone. A destructor must then leak what it could only free together with the others.
inline bool may_wait_for_ranks() { return std::uncaught_exceptions() == 0; }

/// All of this program's ranks on this node, which may work in several groups. A worker sets it at its start.
inline int program_ranks_on_node = 1;

/// The ranks of a communicator that give the same group, in the order of their keys.
class SplitRanks {
 public:
  SplitRanks(MPI_Comm all, int group, int key) { MPI_Comm_split(all, group, key, &comm_); }
  SplitRanks(const SplitRanks&) = delete;
  SplitRanks& operator=(const SplitRanks&) = delete;
  ~SplitRanks() { MPI_Comm_free(&comm_); }

  [[nodiscard]] MPI_Comm comm() const { return comm_; }

 private:
  MPI_Comm comm_{};
};

/// The ranks of a communicator that share this rank's node.
class NodeRanks {
 public:
  explicit NodeRanks(MPI_Comm ranks) : index_of_rank_(size_of(ranks), -1) {
    MPI_Comm_split_type(ranks, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &comm_);
    members_ = gather_from_all(comm_, rank_in(ranks));
    for (int i = 0; i < size(); ++i) index_of_rank_[members_[i]] = i;
  }
  NodeRanks(const NodeRanks&) = delete;
  NodeRanks& operator=(const NodeRanks&) = delete;
  ~NodeRanks() { MPI_Comm_free(&comm_); }

  [[nodiscard]] MPI_Comm comm() const { return comm_; }
  [[nodiscard]] int size() const { return static_cast<int>(members_.size()); }
  /// Their ranks in the whole communicator, in rising order.
  [[nodiscard]] const std::vector<int>& members() const { return members_; }
  /// A rank's place among them, or -1 for one on another node.
  [[nodiscard]] int index_of(int rank) const { return index_of_rank_[rank]; }
  [[nodiscard]] int own_index() const { return rank_in(comm_); }

 private:
  MPI_Comm comm_{};
  std::vector<int> members_, index_of_rank_;
};

}  // namespace quarry

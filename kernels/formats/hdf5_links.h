// What reading and writing HDF5 configurations share: a dataset /links of shape [nt, nz, ny, nx, 4, N, N].
#pragma once

#include <array>

#include "kernels/formats/common_order.h"
#include "kernels/formats/hdf5_library.h"

namespace quarry::formats::hdf5 {

inline constexpr const char* kDataset = "links";
inline constexpr const char* kGroupAttribute = "group";
inline constexpr const char* kProvenanceAttribute = "quarry_provenance";
inline constexpr std::int64_t kVersion = 1;
inline constexpr int kRank = 7;

using Shape = std::array<hsize_t, kRank>;

/// The dataset in the pieces in which it is read, written and checksummed: planes of x and y, or rows if those are
/// large.
class Pieces {
 public:
  explicit Pieces(const Description& description);

  [[nodiscard]] const Shape& whole_shape() const { return whole_; }
  [[nodiscard]] const Shape& shape() const { return piece_; }
  [[nodiscard]] std::size_t numbers() const { return 2 * piece_[2] * piece_[3] * piece_[4] * piece_[5] * piece_[6]; }
  [[nodiscard]] Handle memory_space() const { return Handle(H5Screate_simple(kRank, piece_.data(), nullptr)); }
  /// The dataset's space, with the next piece selected.
  Handle select_next();

 private:
  Shape whole_{};
  Shape piece_{};
  hsize_t rows_done_ = 0;
};

}  // namespace quarry::formats::hdf5

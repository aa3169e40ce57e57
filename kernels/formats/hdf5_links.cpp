#include "kernels/formats/hdf5_links.h"

#include <algorithm>

namespace quarry::formats::hdf5 {

Pieces::Pieces(const Description& description) {
  std::copy(description.extents.rbegin(), description.extents.rend(), whole_.begin());
  whole_[4] = 4;
  whole_[5] = whole_[6] = description.colours;
  piece_ = whole_;
  piece_[0] = piece_[1] = 1;
  if (numbers() * sizeof(double) > kChunkBytes) piece_[2] = 1;
}

Handle Pieces::select_next() {
  const Shape start = {rows_done_ / whole_[2] / whole_[1], rows_done_ / whole_[2] % whole_[1], rows_done_ % whole_[2]};
  rows_done_ += piece_[2];
  Handle space(H5Screate_simple(kRank, whole_.data(), nullptr));
  checked(H5Sselect_hyperslab(space, H5S_SELECT_SET, start.data(), nullptr, piece_.data(), nullptr));
  return space;
}

}  // namespace quarry::formats::hdf5

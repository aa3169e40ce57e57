#include "kernels/formats/hdf5_library.h"

#include <fmt/format.h>

namespace quarry::formats::hdf5 {

void throw_last_error() {
  std::string message = "no reason is given";
  const auto keep_first = [](unsigned /*depth*/, const H5E_error2_t* error, void* text) -> herr_t {
    if (error->desc != nullptr) *static_cast<std::string*>(text) = error->desc;
    return 1;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_first, &message);
  throw LibraryError(fmt::format("{:?}", message.substr(0, 300)));
}

Handle file_access() {
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  checked(H5PLset_loading_state(0));
  Handle access(H5Pcreate(H5P_FILE_ACCESS));
  // Locking fails on some shared mounts.
  checked(H5Pset_file_locking(access, false, true));
  return access;
}

Handle complex_of(hid_t real) {
  const std::size_t bytes = H5Tget_size(real);
  Handle type(H5Tcreate(H5T_COMPOUND, 2 * bytes));
  checked(H5Tinsert(type, "r", 0, real));
  checked(H5Tinsert(type, "i", bytes, real));
  return type;
}

Handle text_type(std::size_t bytes, H5T_cset_t encoding) {
  Handle type(H5Tcopy(H5T_C_S1));
  checked(H5Tset_size(type, bytes));
  checked(H5Tset_cset(type, encoding));
  return type;
}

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

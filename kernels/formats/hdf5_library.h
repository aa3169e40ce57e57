// What reading and writing HDF5 configurations share: a dataset /links of shape [nt, nz, ny, nx, 4, N, N].
#pragma once

#include <hdf5.h>

#include <array>
#include <string>
#include <utility>

#include "kernels/formats/common_order.h"

namespace quarry::formats::hdf5 {

inline constexpr const char* kDataset = "links";
inline constexpr const char* kGroupAttribute = "group";
inline constexpr const char* kVersionAttribute = "format_version";
inline constexpr std::int64_t kVersion = 1;
inline constexpr int kRank = 7;

using Shape = std::array<hsize_t, kRank>;

/// The message is the most specific entry of the library's error stack, in quotes.
class LibraryError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

[[noreturn]] void throw_last_error();

template <class Result>
Result checked(Result result) {
  if (result < 0) throw_last_error();
  return result;
}

/// Owns an identifier of any kind.
class Handle {
 public:
  Handle() = default;
  explicit Handle(hid_t id) : id_(checked(id)) {}
  ~Handle() {
    if (id_ >= 0) H5Idec_ref(id_);
  }
  Handle(Handle&& other) noexcept : id_(other.release()) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }

  operator hid_t() const { return id_; }
  hid_t release() { return std::exchange(id_, H5I_INVALID_HID); }

 private:
  hid_t id_ = H5I_INVALID_HID;
};

/// It also silences the library, and forbids it the plug-ins that a file might ask for.
Handle file_access();
/// The compound of r and i that h5py knows.
Handle complex_of(hid_t real);
Handle text_type(std::size_t bytes, H5T_cset_t encoding);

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

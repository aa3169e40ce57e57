// Owned identifiers and exceptions for the HDF5 library's C interface. hdf5_node.h builds on them.
#pragma once

#include <hdf5.h>

#include <stdexcept>
#include <utility>

namespace quarry::formats::hdf5 {

inline constexpr const char* kVersionAttribute = "format_version";

/// The message is the system's reason, or else the most specific entry of the library's error stack, in quotes.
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

/// The compound of r and i that h5py reads as a complex number.
Handle complex_of(hid_t real);

}  // namespace quarry::formats::hdf5

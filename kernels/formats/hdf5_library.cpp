#include "kernels/formats/hdf5_library.h"

#include <fmt/format.h>

#include <charconv>
#include <string>
#include <system_error>

namespace quarry::formats::hdf5 {
namespace {

/// A file that could not be written cannot be closed either, and the library's clean-up at exit would crash on it.
/// This counts only before the library's first use.
[[maybe_unused]] const herr_t kNoCleanUpAtExit = H5dont_atexit();

}  // namespace

void throw_last_error() {
  std::string message = "no reason is given";
  const auto keep_first = [](unsigned /*depth*/, const H5E_error2_t* error, void* text) -> herr_t {
    if (error->desc != nullptr) *static_cast<std::string*>(text) = error->desc;
    return 1;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_first, &message);
  // The system's reason stands among offsets and addresses.
  constexpr std::string_view kReason = "errno = ";
  if (const auto at = message.find(kReason); at != std::string::npos) {
    int reason = 0;
    std::from_chars(message.data() + at + kReason.size(), message.data() + message.size(), reason);
    throw LibraryError(std::generic_category().message(reason));
  }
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

Handle timeless(hid_t kind) {
  Handle properties(H5Pcreate(kind));
  checked(H5Pset_obj_track_times(properties, false));
  return properties;
}

Handle space_of(std::span<const hsize_t> shape) {
  return Handle(shape.empty() ? H5Screate(H5S_SCALAR)
                              : H5Screate_simple(static_cast<int>(shape.size()), shape.data(), nullptr));
}

}  // namespace quarry::formats::hdf5

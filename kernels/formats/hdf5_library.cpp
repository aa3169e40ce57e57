#include "kernels/formats/hdf5_library.h"

#include <fmt/format.h>

#include <charconv>
#include <string>
#include <system_error>

namespace quarry::formats::hdf5 {
namespace {

/// A file that could not be written cannot be closed either, and the library's clean-up at exit would crash on it.
/// The call has an effect only before the library's first use.
[[maybe_unused]] const herr_t kNoCleanUpAtExit = H5dont_atexit();

}  // namespace

void throw_last_error() {
  std::string message = "no reason is given";
  const auto keep_first = [](unsigned /*depth*/, const H5E_error2_t* error, void* text) -> herr_t {
    if (error->desc != nullptr) *static_cast<std::string*>(text) = error->desc;
    return 1;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_first, &message);
  // For a failed system call, the library buries errno among offsets and addresses.
  constexpr std::string_view kReason = "errno = ";
  if (const auto at = message.find(kReason); at != std::string::npos) {
    int reason = 0;
    std::from_chars(message.data() + at + kReason.size(), message.data() + message.size(), reason);
    throw LibraryError(std::generic_category().message(reason));
  }
  throw LibraryError(fmt::format("{:?}", message.substr(0, 300)));
}

Handle complex_of(hid_t real) {
  const std::size_t bytes = H5Tget_size(real);
  Handle type(H5Tcreate(H5T_COMPOUND, 2 * bytes));
  checked(H5Tinsert(type, "r", 0, real));
  checked(H5Tinsert(type, "i", bytes, real));
  return type;
}

}  // namespace quarry::formats::hdf5

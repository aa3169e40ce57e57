// A photon file has 4V big-endian doubles and no header: mu varies fastest, then x, y, z and t.
#pragma once

#include <array>
#include <string>

#include "kernels/formats/byte_source.h"

namespace quarry::formats {

/// Every fault is a BadFile whose message has `name`.
class PhotonReader {
 public:
  /// Checks the length.
  PhotonReader(ByteSource& source, std::string name, const std::array<int, 4>& extents);

  /// The next numbers.
  void read(std::span<double> numbers);
  void check_all();

 private:
  ByteSource& source_;
  std::string name_;
  std::uint64_t done_ = 0;
};

}  // namespace quarry::formats

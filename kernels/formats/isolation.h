// The HDF5 library crashes or hangs on some damaged files. A child process can do that in this one's place.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <functional>
#include <span>
#include <string>

#include "kernels/formats/byte_source.h"

namespace quarry::formats {

/// For a program that may fork, which one with MPI may not.
void isolate_hdf5_reading();
bool is_hdf5_reading_isolated();

/// For any other program. `survives` is to start a program that reads the file, and to tell whether that ends by
/// itself.
void vet_hdf5_files(std::function<bool(const std::string& path)> survives);
/// Throws LibraryError if that function says no.
void vet_hdf5_file(const std::string& path);

/// Runs `work` in a child, whose bytes come through a pipe. The child has 20 s of the processor for each piece.
class IsolatedReader {
 public:
  explicit IsolatedReader(const std::function<void(const ByteSink&)>& work);
  ~IsolatedReader();
  IsolatedReader(const IsolatedReader&) = delete;
  IsolatedReader& operator=(const IsolatedReader&) = delete;

  /// Each call takes one piece, of the size that was sent. It throws what the child has thrown as a LibraryError, as it
  /// does if the child has died.
  void read(std::span<std::byte> piece);

 private:
  bool receive(std::span<std::byte> bytes) const;

  int pipe_ = -1;
  pid_t child_ = 0;
};

/// Tries `work` in a child if reading is isolated, and throws LibraryError if that dies. What `work` throws is ignored.
void require_survival(const std::function<void()>& work);

}  // namespace quarry::formats

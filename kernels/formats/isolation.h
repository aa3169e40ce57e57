// The HDF5 library crashes or hangs on some damaged files, so a child process reads such files first or instead.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>

#include "common/system/descriptor.h"
#include "common/system/process.h"
#include "kernels/formats/byte_source.h"

namespace quarry::formats {

/// Makes readers call the library in a forked child. An MPI program must not fork, and uses vet_hdf5_files().
void isolate_hdf5_reading();
bool is_hdf5_reading_isolated();

/// Makes readers call `survives` before they open a file. It must read the file in another program, and return whether
/// that program exited without a signal.
void vet_hdf5_files(std::function<bool(const std::string& path)> survives);
/// Throws LibraryError if that function returns false.
void vet_hdf5_file(const std::string& path);

/// For either kind of child. A signal kills this process, without a core dump, unless it calls this again within 20 s
/// of CPU time.
void arm_hang_timer();

/// Runs `work` in a forked child, and receives the pieces that it sends through a pipe.
class IsolatedReader {
 public:
  explicit IsolatedReader(const std::function<void(const ByteSink&)>& work);

  /// Receives one piece, which must have the size that was sent. Throws LibraryError if the child has thrown or died.
  void read(std::span<std::byte> piece);

 private:
  Pipe pipe_;
  ChildProcess child_;
};

/// If reading is isolated, tries `work` in a child and throws LibraryError if the child dies. Exceptions from `work`
/// are ignored.
void require_survival(const std::function<void()>& work);

}  // namespace quarry::formats

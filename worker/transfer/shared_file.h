// A file of the coordinator's that a rank reaches through its own file system.
#pragma once

#include "common/system/descriptor.h"
#include "kernels/formats/byte_source.h"
#include "quarry/v1/blobs.pb.h"

namespace quarry::worker {

/// Every fault throws std::runtime_error. The bytes can then still go through the coordinator.
class SharedFile : public formats::ByteSource {
 public:
  enum class Use { reading, writing };

  /// A path alone proves nothing, so the open file must have the coordinator's stamp. Writing changes the stamp, so all
  /// ranks must open a file before one writes to it.
  SharedFile(const v1::FilePlace& place, Use use);

  [[nodiscard]] std::uint64_t size() const override { return size_; }
  /// Also throws if the stamp has changed.
  void read(std::uint64_t offset, std::span<std::byte> bytes) override;

  void write(std::uint64_t offset, std::span<const std::byte> bytes);
  /// Returns once other hosts can read what was written.
  void flush();
  /// Returns once it is on disk.
  void sync();

 private:
  void require(bool succeeded) const;
  void require_stamp() const;

  v1::FilePlace place_;
  Descriptor file_;
  std::uint64_t size_ = 0;
};

}  // namespace quarry::worker

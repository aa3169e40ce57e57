// The client's side of the Blobs service. Every function throws RpcError.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "proto/rpc/connection.h"

namespace quarry {

/// Nothing if the coordinator lacks the blob.
std::optional<std::uint64_t> blob_size(const Connection& connection, const std::string& name);

/// Hands a range to `receive`, chunk by chunk. A size of 0 reads to the end.
void read_blob(const Connection& connection, const std::string& name, std::uint64_t offset, std::uint64_t size,
               const std::function<void(std::span<const std::byte>)>& receive);

/// Sends a blob in pieces of any size. One that is not finished leaves nothing behind.
class BlobUpload {
 public:
  explicit BlobUpload(const Connection& connection);
  ~BlobUpload();
  BlobUpload(const BlobUpload&) = delete;
  BlobUpload& operator=(const BlobUpload&) = delete;

  void write(std::span<const std::byte> bytes);
  /// The blob's name, once it is on the coordinator's disk.
  std::string finish();

 private:
  struct Call;
  std::unique_ptr<Call> call_;
};

}  // namespace quarry

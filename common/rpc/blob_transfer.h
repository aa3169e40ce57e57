// The client's side of the Blobs service. Every function throws RpcError.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "common/rpc/connection.h"
#include "quarry/v1/blobs.pb.h"

namespace quarry {

/// Returns nothing if the coordinator lacks the blob. With `verify`, the coordinator first checks the blob's bytes.
std::optional<std::uint64_t> blob_size(const Connection& connection, const std::string& name, bool verify = false);

/// Returns the blob's size and place, or nothing if the coordinator lacks it.
std::optional<v1::Blob> locate_blob(const Connection& connection, const std::string& name);

/// Hands a range to `receive`, chunk by chunk. A size of 0 reads to the end.
void read_blob(const Connection& connection, const std::string& name, std::uint64_t offset, std::uint64_t size,
               const std::function<void(std::span<const std::byte>)>& receive);

/// Fills `bytes` from `offset` on. Both move on as bytes come, so that another call can go on after a fault.
void read_blob_into(const Connection& connection, const std::string& name, std::uint64_t& offset,
                    std::span<std::byte>& bytes);

/// Sends a blob in pieces of any size.
class BlobUpload {
 public:
  /// Starts an upload that leaves nothing behind unless it is finished. Only the coordinator hashes it.
  explicit BlobUpload(const Connection& connection);
  /// Goes on from what an earlier upload of this blob has left.
  BlobUpload(const Connection& connection, const std::string& name, std::uint64_t size);
  ~BlobUpload();
  BlobUpload(const BlobUpload&) = delete;
  BlobUpload& operator=(const BlobUpload&) = delete;

  /// The number of bytes that the coordinator already has.
  [[nodiscard]] std::uint64_t offset() const { return offset_; }
  void write(std::span<const std::byte> bytes);
  /// The blob's name, once it is on the coordinator's disk.
  std::string finish();

 private:
  struct Call;
  std::unique_ptr<Call> call_;
  std::string name_;
  std::uint64_t offset_ = 0;
};

/// The steps of WriteBlobInPlace, in their order. It leaves nothing behind unless it is finished.
class BlobUploadInPlace {
 public:
  BlobUploadInPlace(const Connection& connection, std::uint64_t size);
  /// Waits until the coordinator has removed an unfinished file, whose room another upload may need.
  ~BlobUploadInPlace();
  BlobUploadInPlace(const BlobUploadInPlace&) = delete;
  BlobUploadInPlace& operator=(const BlobUploadInPlace&) = delete;

  [[nodiscard]] const v1::FilePlace& place() const { return place_; }
  /// Does not wait for the hashing.
  void start_hashing(const v1::WriteBlobInPlaceRequest::Written& written);
  v1::WriteBlobInPlaceResponse finish();

 private:
  struct Call;
  std::unique_ptr<Call> call_;
  v1::FilePlace place_;
};

}  // namespace quarry

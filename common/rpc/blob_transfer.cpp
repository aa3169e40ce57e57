#include "common/rpc/blob_transfer.h"

#include <fmt/format.h>
#include <grpcpp/channel.h>

#include <algorithm>

#include "common/rpc/sha256.h"
#include "common/rpc/transport.h"
#include "quarry/v1/blobs.grpc.pb.h"

namespace quarry {

std::optional<std::uint64_t> blob_size(const Connection& connection, const std::string& name, bool verify) {
  v1::StatBlobRequest request;
  request.set_name(name);
  request.set_verify(verify);
  v1::Blob blob;
  const auto context = connection.context(std::chrono::minutes(verify ? 30 : 1));
  const grpc::Status status = v1::Blobs::Stub(connection.channel()).StatBlob(context.get(), request, &blob);
  if (status.error_code() == grpc::NOT_FOUND) return std::nullopt;
  check(status);
  return blob.size();
}

std::optional<v1::Blob> locate_blob(const Connection& connection, const std::string& name) {
  v1::StatBlobRequest request;
  request.set_name(name);
  v1::Blob blob;
  const auto context = connection.context(std::chrono::minutes(1));
  const grpc::Status status = v1::Blobs::Stub(connection.channel()).LocateBlob(context.get(), request, &blob);
  if (status.error_code() == grpc::NOT_FOUND) return std::nullopt;
  check(status);
  return blob;
}

void read_blob(const Connection& connection, const std::string& name, std::uint64_t offset, std::uint64_t size,
               const std::function<void(std::span<const std::byte>)>& receive) {
  v1::ReadBlobRequest request;
  request.set_name(name);
  request.set_offset(offset);
  request.set_size(size);
  v1::Blobs::Stub stub(connection.channel());
  const auto context = connection.context();
  const auto reader = stub.ReadBlob(context.get(), request);

  const bool whole = offset == 0 && size == 0 && is_digest(name);
  Sha256 hash;
  for (v1::ReadBlobResponse chunk; reader->Read(&chunk);) {
    const auto bytes = std::as_bytes(std::span(chunk.data()));
    if (whole) hash.add(bytes);
    receive(bytes);
  }
  check(reader->Finish());
  if (whole && hash.finish() != name) {
    throw RpcError(grpc::DATA_LOSS, fmt::format("blob {} is damaged on the coordinator's disk", name));
  }
}

void read_blob_into(const Connection& connection, const std::string& name, std::uint64_t& offset,
                    std::span<std::byte>& bytes) {
  if (bytes.empty()) return;
  read_blob(connection, name, offset, bytes.size(), [&](std::span<const std::byte> chunk) {
    chunk = chunk.first(std::min(chunk.size(), bytes.size()));
    std::ranges::copy(chunk, bytes.begin());
    bytes = bytes.subspan(chunk.size());
    offset += chunk.size();
  });
}

struct BlobUpload::Call {
  explicit Call(const Connection& connection)
      : stub(connection.channel()), context(connection.context()), writer(stub.WriteBlob(context.get(), &reply)) {}

  void send() {
    if (!writer->Write(pending)) {
      end();
      throw RpcError(grpc::INTERNAL, "the coordinator ended an upload early");
    }
    pending.Clear();
  }

  void end() {
    ended = true;
    check(writer->Finish());
  }

  v1::Blobs::Stub stub;
  std::shared_ptr<grpc::ClientContext> context;
  v1::Blob reply;
  std::unique_ptr<grpc::ClientWriter<v1::WriteBlobRequest>> writer;
  v1::WriteBlobRequest pending;
  bool ended = false;
};

BlobUpload::BlobUpload(const Connection& connection) : call_(std::make_unique<Call>(connection)) {}

BlobUpload::BlobUpload(const Connection& connection, const std::string& name, std::uint64_t size) : name_(name) {
  v1::StatBlobRequest request;
  request.set_name(name);
  v1::Blob left;
  const auto context = connection.context(std::chrono::minutes(1));
  check(v1::Blobs::Stub(connection.channel()).StatUpload(context.get(), request, &left));
  call_ = std::make_unique<Call>(connection);
  call_->pending.set_resumes(name);
  call_->pending.set_size(size);
  call_->pending.set_offset(offset_ = left.size());
}

BlobUpload::~BlobUpload() {
  if (call_->ended) return;
  call_->context->TryCancel();
  call_->writer->Finish();
}

void BlobUpload::write(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    if (call_->pending.data().size() == kChunkBytes) call_->send();
    std::string& chunk = *call_->pending.mutable_data();
    const std::size_t count = std::min(bytes.size(), kChunkBytes - chunk.size());
    chunk.append(reinterpret_cast<const char*>(bytes.data()), count);
    bytes = bytes.subspan(count);
  }
}

std::string BlobUpload::finish() {
  call_->pending.set_name(name_);
  call_->pending.set_ends(name_.empty());
  call_->writer->WriteLast(call_->pending, grpc::WriteOptions());
  call_->end();
  return call_->reply.name();
}

struct BlobUploadInPlace::Call {
  explicit Call(const Connection& connection)
      : stub(connection.channel()), context(connection.context()), stream(stub.WriteBlobInPlace(context.get())) {}

  void send(const v1::WriteBlobInPlaceRequest& request) { require(stream->Write(request)); }

  v1::WriteBlobInPlaceResponse ask(const v1::WriteBlobInPlaceRequest& request) {
    send(request);
    v1::WriteBlobInPlaceResponse response;
    require(stream->Read(&response));
    return response;
  }

  void require(bool is_open) {
    if (is_open) return;
    check(end());
    throw RpcError(grpc::INTERNAL, "the coordinator ended an upload early");
  }

  grpc::Status end() {
    ended = true;
    stream->WritesDone();
    return stream->Finish();
  }

  v1::Blobs::Stub stub;
  std::shared_ptr<grpc::ClientContext> context;
  std::unique_ptr<grpc::ClientReaderWriter<v1::WriteBlobInPlaceRequest, v1::WriteBlobInPlaceResponse>> stream;
  bool ended = false;
};

BlobUploadInPlace::BlobUploadInPlace(const Connection& connection, std::uint64_t size)
    : call_(std::make_unique<Call>(connection)) {
  v1::WriteBlobInPlaceRequest request;
  request.set_size(size);
  place_ = call_->ask(request).place();
}

BlobUploadInPlace::~BlobUploadInPlace() {
  if (!call_->ended) call_->end();
}

void BlobUploadInPlace::start_hashing(const v1::WriteBlobInPlaceRequest::Written& written) {
  v1::WriteBlobInPlaceRequest request;
  *request.mutable_written() = written;
  call_->send(request);
}

v1::WriteBlobInPlaceResponse BlobUploadInPlace::finish() {
  v1::WriteBlobInPlaceRequest request;
  request.set_synced(true);
  v1::WriteBlobInPlaceResponse response = call_->ask(request);
  check(call_->end());
  return response;
}

}  // namespace quarry

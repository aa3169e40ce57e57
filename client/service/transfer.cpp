#include "client/service/transfer.h"

#include <fmt/format.h>
#include <grpcpp/support/status_code_enum.h>

#include <thread>

#include "client/output/text.h"
#include "client/system/interrupt.h"
#include "common/rpc/blob_transfer.h"
#include "common/rpc/sha256.h"
#include "common/rpc/transport.h"
#include "common/system/atomic_file.h"
#include "kernels/formats/file_source.h"

namespace quarry::client {
namespace {

constexpr std::chrono::milliseconds kTransferPause{250};

void for_each_chunk(const std::filesystem::path& file, std::uint64_t offset, const std::stop_token& stop,
                    const std::function<void(std::span<const std::byte>)>& receive) {
  formats::FileSource source(file);
  for (std::vector<std::byte> chunk; offset < source.size(); offset += chunk.size()) {
    throw_if_stopped(stop);
    chunk.resize(std::min<std::uint64_t>(kChunkBytes, source.size() - offset));
    source.read(offset, chunk);
    receive(chunk);
  }
}

}  // namespace

std::string digest_of(const std::filesystem::path& file, const std::stop_token& stop) {
  Sha256 hash;
  hash.add_file(file, 0, [&] { throw_if_stopped(stop); });
  return hash.finish();
}

void Transfer::patiently(const std::function<void()>& attempt) const {
  using Clock = std::chrono::steady_clock;
  // An attempt that lasted longer than this had a connection.
  constexpr std::chrono::seconds kLongestFailure{30};
  for (std::optional<Clock::time_point> away_since;;) {
    const Clock::time_point began = Clock::now();
    try {
      return attempt();
    } catch (const RpcError& error) {
      throw_if_stopped(stop);
      const Clock::time_point now = Clock::now();
      const bool is_news = !away_since || now - began > kLongestFailure;
      if (is_news) away_since = now;
      if (!error.is_transient() || now - *away_since >= patience) throw;
      if (is_news) tell(fmt::format("the coordinator is away; trying for {}", duration_text(patience.count())));
    }
    std::this_thread::sleep_for(kTransferPause);
    coordinator.await_connection(kTransferPause);
  }
}

void Transfer::upload(const std::filesystem::path& file, const std::string& blob) const {
  // If the bytes do not fit the name, what an earlier attempt left may be at fault. The coordinator has
  // then removed it, so a second attempt starts afresh.
  for (bool is_resumed = true; is_resumed;) {
    is_resumed = false;
    try {
      return patiently([&] {
        if (blob_size(coordinator.connection(), blob)) return;
        BlobUpload call(coordinator.connection(), blob, formats::FileSource(file).size());
        is_resumed = call.offset() > 0;
        for_each_chunk(file, call.offset(), stop, [&](std::span<const std::byte> bytes) { call.write(bytes); });
        call.finish();
      });
    } catch (const RpcError& error) {
      if (error.code() != grpc::DATA_LOSS && error.code() != grpc::ABORTED) throw;
      if (error.code() == grpc::DATA_LOSS) continue;
      // Another client is sending the same file.
      std::this_thread::sleep_for(kTransferPause);
      is_resumed = true;
    }
  }
  throw formats::BadFile(file.string() + " changed while it was read; run the command again when nothing writes to it");
}

void Transfer::download(const std::string& blob, const std::filesystem::path& file) const {
  for (bool is_resumed = true; is_resumed;) {
    AtomicFile whole(file, {.resumable = true});
    Sha256 hash;
    std::uint64_t offset = hash.add_file(whole.temporary(), 0, [&] { throw_if_stopped(stop); });
    is_resumed = offset > 0;
    patiently([&] {
      const std::optional<std::uint64_t> size = blob_size(coordinator.connection(), blob);
      if (!size)
        throw LostBlob(fmt::format("{} was not written: the coordinator has lost its blob {}", file.string(), blob));
      if (offset >= *size) return;
      read_blob(coordinator.connection(), blob, offset, *size - offset, [&](std::span<const std::byte> bytes) {
        throw_if_stopped(stop);
        whole.write(bytes);
        hash.add(bytes);
        offset += bytes.size();
      });
    });
    if (hash.finish() == blob) return whole.commit();
    std::filesystem::remove(whole.temporary());
  }
  try {
    // The coordinator sets it aside, so that a step which made it is done again.
    blob_size(coordinator.connection(), blob, true);
  } catch (const RpcError& error) {
    if (error.code() != grpc::DATA_LOSS) throw;
  }
  throw LostBlob(fmt::format("{} was not written: the coordinator's blob {} is damaged", file.string(), blob));
}

}  // namespace quarry::client

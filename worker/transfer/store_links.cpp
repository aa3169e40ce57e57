// Stores a configuration. If all ranks can see the file that the coordinator makes for it, they write their own parts.
// Otherwise the leader gathers the links and uploads them.
#include <optional>

#include "common/rpc/weighted_sum.h"
#include "kernels/field/slabs.h"
#include "kernels/formats/gauge_writer.h"
#include "kernels/formats/part_writer.h"
#include "worker/runtime/stopwatch.h"
#include "worker/transfer/in_place.h"
#include "worker/transfer/links_hashes.h"
#include "worker/transfer/links_transfer.h"
#include "worker/transfer/shared_file.h"
#include "worker/transfer/transfer.h"

namespace quarry::worker {
namespace {

/// Writes this rank's part of a file, and returns the weighted sum of the whole. Collective.
std::uint64_t write_parts(const TaskRun& run, const GaugeField& u, formats::PartWriter& writer, SharedFile& file,
                          InPlaceAttempt& attempt) {
  Conveyor<std::byte> writing(
      {[&](std::uint64_t offset, std::span<const std::byte> bytes) { file.write(offset, bytes); }});
  std::uint64_t sum = 0;
  const formats::PartSink sink = [&](std::uint64_t offset, std::span<const std::byte> bytes) {
    sum += weighted_sum(offset, bytes);
    writing.give(offset, bytes);
    if (run.comm.leads()) run.note_progress();
  };
  gather_slabs_in_parallel(u.directions(), [&](std::uint64_t first_site, std::span<const double> links) {
    attempt.tries([&] { writer.write(first_site, links, sink); });
  });
  formats::SumPair shares = writer.share();
  MPI_Allreduce(MPI_IN_PLACE, shares.data(), std::ssize(shares), MPI_UINT32_T, MPI_BXOR, run.comm.ranks());
  attempt.tries([&] {
    if (run.comm.leads()) writer.write_frame(shares, sink);
    writing.wait();
    file.flush();
  });
  return total_of(run.comm, sum);
}

/// Returns nothing if the links must go through the leader. A digest needs a file of big-endian doubles.
std::optional<StoredLinks> store_in_parts(const TaskRun& run, const GaugeField& u,
                                          const formats::Description& description, bool with_digest) try {
  const Communicator& comm = run.comm;
  if (!formats::PartWriter::writes(description.format)) return std::nullopt;
  InPlaceAttempt attempt;
  std::optional<formats::PartWriter> writer;
  attempt.tries([&] { writer.emplace(description); });
  if (!attempt.has_worked_on_all(comm)) return std::nullopt;

  std::unique_ptr<UploadInPlace> upload;
  v1::FilePlace place;
  place.ParseFromString(comm.ask_leader([&] {
    upload = run.coordinator->upload_in_place(writer->file_bytes());
    return upload->place().SerializeAsString();
  }));
  std::optional<SharedFile> file;
  attempt.tries([&] { file.emplace(place, SharedFile::Use::writing); });
  if (!attempt.has_worked_on_all(comm)) return std::nullopt;

  v1::WriteBlobInPlaceRequest::Written written;
  written.set_weighted_sum(write_parts(run, u, *writer, *file, attempt));
  written.set_digest_offset(writer->body_offset());
  written.set_digest_size(with_digest ? writer->body_bytes() : 0);
  if (!attempt.has_worked_on_all(comm)) return std::nullopt;
  comm.agree([&] {
    if (comm.leads()) upload->start_hashing(written);
  });
  attempt.tries([&] { file->sync(); });
  file.reset();
  if (!attempt.has_worked_on_all(comm)) return std::nullopt;

  StoredLinks stored;
  comm.agree([&] {
    if (!comm.leads()) return;
    const v1::WriteBlobInPlaceResponse response = upload->finish();
    stored = {response.blob().name(), response.digest()};
  });
  return stored;
} catch (const Interruption& interruption) {
  if (interruption.cause() != Interruption::Cause::failed) throw;
  if (run.comm.leads()) spdlog::warn("a file could not be written in place, and is sent: {}", interruption.what());
  return std::nullopt;
}

/// The leader's side of an upload. Converting, hashing and sending each have a thread.
class LinksUpload {
 public:
  LinksUpload(const TaskRun& run, const formats::Description& description, bool with_digest)
      : run_(run),
        description_(description),
        hashes_(description.colours, {.digest = with_digest}),
        sending_({[this](std::uint64_t /*offset*/, std::span<const std::byte> bytes) { send(bytes); }}),
        converting_({[this](std::uint64_t /*offset*/, std::span<const double> links) { convert(links); }}) {}

  void write(std::span<const double> links) {
    converting_.give(links);
    hashes_.add(links);
    run_.note_progress();
  }

  StoredLinks finish() {
    converting_.wait();
    sending_.wait();
    return {upload_->finish(), hashes_.digest()};
  }

 private:
  void convert(std::span<const double> links) try {
    if (!writer_) writer_.emplace(description_, [this](std::span<const std::byte> bytes) { sending_.give(bytes); });
    writer_->write(links);
  } catch (...) {
    // On another thread, HDF5 would print its errors in closing a file that it could not write.
    writer_.reset();
    throw;
  }

  void send(std::span<const std::byte> bytes) {
    if (!upload_) upload_ = run_.coordinator->upload();
    upload_->write(bytes);
    run_.note_progress();
  }

  const TaskRun& run_;
  const formats::Description& description_;
  LinksHashes hashes_;
  std::unique_ptr<Upload> upload_;
  Conveyor<std::byte> sending_;
  std::optional<formats::GaugeWriter> writer_;
  Conveyor<double> converting_;
};

StoredLinks store_through_leader(const TaskRun& run, const GaugeField& u, const formats::Description& description,
                                 bool with_digest) {
  const std::string doing = fmt::format("store the configuration of update {}", run.update);
  std::optional<LinksUpload> upload;
  StoredLinks stored;
  run.comm.agree([&] {
    gather_slabs(u.directions(), [&](std::span<const double> links) {
      as_interruptions(doing, [&] {
        if (!upload) upload.emplace(run, description, with_digest);
        upload->write(links);
      });
    });
    if (run.comm.leads()) as_interruptions(doing, [&] { stored = upload->finish(); });
  });
  return stored;
}

StoredLinks store_as(const TaskRun& run, const GaugeField& u, const formats::Provenance& provenance,
                     const FileKind& kind, bool with_digest) {
  const formats::Description description{kind.format,           u.group().name(), u.colours(),
                                         u.lattice().extents(), kind.bits,        provenance};
  std::optional<StoredLinks> stored;
  until_stored(run, [&] {
    const Stopwatch watch;
    stored = store_in_parts(run, u, description, with_digest);
    if (!stored) stored = store_through_leader(run, u, description, with_digest);
    if (run.comm.leads()) run.coordinator->expect_checkpoint(watch.seconds());
  });
  return *stored;
}

}  // namespace

StoredLinks store_links(const TaskRun& run, const GaugeField& u, const formats::Provenance& provenance) {
  return store_as(run, u, provenance, {"ildg", 64}, true);
}

std::string save_links(const TaskRun& run, const GaugeField& u, const formats::Provenance& provenance,
                       const FileKind& kind) {
  return store_as(run, u, provenance, kind, false).blob;
}

}  // namespace quarry::worker

// Stores a configuration. If all ranks can see the file that the coordinator makes for it, they write their own parts.
// Otherwise the leader gathers the links and uploads them.
#include <optional>

#include "kernels/device/stopwatch.h"
#include "kernels/field/slabs.h"
#include "kernels/formats/gauge_writer.h"
#include "kernels/formats/part_writer.h"
#include "worker/transfer/in_place.h"
#include "worker/transfer/in_place_writer.h"
#include "worker/transfer/links_hashes.h"
#include "worker/transfer/links_transfer.h"
#include "worker/transfer/transfer.h"

namespace quarry::worker {
namespace {

/// Writes this rank's part of a file, and returns the weighted sum of the whole. Collective.
std::uint64_t write_parts(const TaskRun& run, const GaugeField& u, formats::PartWriter& writer, InPlaceWriter& file,
                          InPlaceAttempt& attempt) {
  std::uint64_t sum = 0;
  const formats::PartSink sink = [&](std::uint64_t offset, std::span<const std::byte> bytes) {
    file.write(offset, bytes);
    if (run.comm.leads()) run.note_progress();
  };
  gather_slabs_in_parallel(u.directions(), [&](std::uint64_t first_site, std::span<const double> links) {
    attempt.tries([&] { writer.write(first_site, links, sink); });
  });
  formats::SumPair shares = writer.share();
  MPI_Allreduce(MPI_IN_PLACE, shares.data(), std::ssize(shares), MPI_UINT32_T, MPI_BXOR, run.comm.ranks());
  attempt.tries([&] {
    if (run.comm.leads()) writer.write_frame(shares, sink);
    sum = file.finish();
  });
  return total_of(run.comm, sum);
}

/// If either half fails, the links must go through the leader.
class StoreInPlace final : public PendingLinks {
 public:
  explicit StoreInPlace(const TaskRun& run) : run_(run) {}

  /// A digest needs a file of big-endian doubles.
  bool write(const GaugeField& u, const formats::Description& description, bool with_digest) try {
    const Communicator& comm = run_.comm;
    if (!formats::PartWriter::writes(description.format)) return false;
    std::optional<formats::PartWriter> writer;
    attempt_.tries([&] { writer.emplace(description); });
    if (!attempt_.has_worked_on_all(comm)) return false;

    const auto place = parsed<v1::FilePlace>(comm.ask_leader([&] {
      upload_ = run_.coordinator->upload_in_place(writer->file_bytes());
      return upload_->place().SerializeAsString();
    }));
    attempt_.tries([&] { file_ = std::make_unique<SharedFile>(place, SharedFile::Use::writing); });
    if (!attempt_.has_worked_on_all(comm)) return false;

    v1::WriteBlobInPlaceRequest::Written written;
    written.set_digest_offset(writer->body_offset());
    written.set_digest_size(with_digest ? writer->body_bytes() : 0);
    InPlaceWriter parts(*file_, upload_.get(), written);
    written.set_weighted_sum(write_parts(run_, u, *writer, parts, attempt_));
    if (!attempt_.has_worked_on_all(comm)) return false;
    comm.agree([&] {
      if (comm.leads()) upload_->start_hashing(written);
    });
    syncing_.start([this] { file_->sync(); });
    return true;
  } catch (const Interruption& interruption) {
    excuse(interruption);
    return false;
  }

  std::optional<StoredLinks> complete() try {
    attempt_.tries([&] { syncing_.wait(); });
    file_.reset();
    if (!attempt_.has_worked_on_all(run_.comm)) return std::nullopt;
    StoredLinks stored;
    run_.comm.agree([&] {
      if (!run_.comm.leads()) return;
      const v1::WriteBlobInPlaceResponse response = upload_->finish();
      stored = {response.blob().name(), response.digest()};
    });
    return stored;
  } catch (const Interruption& interruption) {
    excuse(interruption);
    return std::nullopt;
  }

  StoredLinks finish() override {
    try {
      if (const std::optional<StoredLinks> stored = complete()) return *stored;
    } catch (const Interruption& interruption) {
      if (interruption.cause() != Interruption::Cause::coordinator_away) throw;
    }
    throw Interruption(Interruption::Cause::lease_lost,
                       "a configuration was not stored, so the chain goes back to its last commit");
  }

 private:
  void excuse(const Interruption& interruption) const {
    if (interruption.cause() != Interruption::Cause::failed) throw Interruption(interruption);
    if (run_.comm.leads()) spdlog::warn("a file could not be written in place, and is sent: {}", interruption.what());
  }

  const TaskRun& run_;
  InPlaceAttempt attempt_;
  std::unique_ptr<UploadInPlace> upload_;
  std::unique_ptr<SharedFile> file_;
  SideThread syncing_;
};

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

formats::Description description_of(const GaugeField& u, const formats::Provenance& provenance,
                                    const FileKind& kind = {"ildg", 64}) {
  return {kind.format, u.group().name(), u.colours(), u.lattice().extents(), kind.bits, provenance};
}

StoredLinks store_as(const TaskRun& run, const GaugeField& u, const formats::Description& description,
                     bool with_digest) {
  std::optional<StoredLinks> stored;
  until_stored(run, [&] {
    const Stopwatch watch;
    if (StoreInPlace in_place(run); in_place.write(u, description, with_digest)) stored = in_place.complete();
    if (!stored) stored = store_through_leader(run, u, description, with_digest);
    if (run.comm.leads()) run.coordinator->expect_checkpoint(watch.seconds());
  });
  return *stored;
}

}  // namespace

StoredLinks store_links(const TaskRun& run, const GaugeField& u, const formats::Provenance& provenance) {
  return store_as(run, u, description_of(u, provenance), true);
}

std::unique_ptr<PendingLinks> begin_storing_links(const TaskRun& run, const GaugeField& u,
                                                  const formats::Provenance& provenance) try {
  auto store = std::make_unique<StoreInPlace>(run);
  return store->write(u, description_of(u, provenance), true) ? std::move(store) : nullptr;
} catch (const Interruption& interruption) {
  if (interruption.cause() != Interruption::Cause::coordinator_away) throw;
  return nullptr;
}

std::string save_links(const TaskRun& run, const GaugeField& u, const formats::Provenance& provenance,
                       const FileKind& kind) {
  return store_as(run, u, description_of(u, provenance, kind), false).blob;
}

}  // namespace quarry::worker

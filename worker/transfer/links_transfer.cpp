#include "worker/transfer/links_transfer.h"

#include <optional>

#include "common/job/admission.h"
#include "common/job/bad_input.h"
#include "common/rpc/sha256.h"
#include "kernels/field/slabs.h"
#include "kernels/formats/gauge_reader.h"
#include "kernels/formats/gauge_writer.h"
#include "kernels/measure/plaquette.h"
#include "worker/runtime/stopwatch.h"
#include "worker/transfer/transfer.h"

namespace quarry::worker {
namespace {

void add_to_digest(Sha256& digest, std::span<const double> links) {
  formats::write_big_endian(links, [&](std::span<const std::byte> bytes) { digest.add(bytes); });
}

/// Hashes the first row of each link in single precision, because every format preserves that much.
void add_to_fingerprint(Sha256& fingerprint, std::span<const double> links, std::size_t colours) {
  std::vector<float> rows;
  rows.reserve(links.size() / colours);
  for (std::size_t link = 0; link < links.size(); link += 2 * colours * colours) {
    // Adding 0 makes -0 and 0 alike.
    for (const double number : links.subspan(link, 2 * colours)) rows.push_back(static_cast<float>(number) + 0.0F);
  }
  fingerprint.add(std::as_bytes(std::span(rows)));
}

StoredLinks try_to_store(const TaskRun& run, const GaugeField& u, const formats::Provenance& provenance,
                         const FileKind& kind) {
  const formats::Description description{kind.format,           u.group().name(), u.colours(),
                                         u.lattice().extents(), kind.bits,        provenance};
  const Stopwatch watch;
  const std::string doing = fmt::format("store the configuration of update {}", run.update);
  std::unique_ptr<Upload> upload;
  const formats::ByteSink sink = [&](std::span<const std::byte> bytes) {
    if (!upload) upload = run.coordinator->upload();
    upload->write(bytes);
    run.note_progress();
  };
  std::optional<formats::GaugeWriter> writer;
  Sha256 digest;
  StoredLinks stored;
  run.comm.agree([&] {
    gather_slabs(u.directions(), [&](std::span<const double> links) {
      as_interruptions(doing, [&] {
        if (!writer) writer.emplace(description, sink);
        writer->write(links);
      });
      add_to_digest(digest, links);
      run.note_progress();
    });
    if (!run.comm.leads()) return;
    stored = {upload->finish(), digest.finish()};
    run.coordinator->expect_checkpoint(watch.seconds());
  });
  return stored;
}

}  // namespace

LoadedLinks load_links(const TaskRun& run, const std::string& blob, const std::string& name, GaugeField& u) {
  std::optional<ReportingSource> source;
  std::optional<formats::GaugeReader> reader;
  Sha256 digest;
  Sha256 fingerprint;
  run.comm.agree([&] {
    scatter_slabs(u.directions(), [&](std::span<double> links) {
      as_interruptions("read " + name, [&] {
        if (!reader) {
          source.emplace(run, blob);
          reader.emplace(*source, name, formats::Expectation{u.group().name(), u.lattice().extents()});
        }
        reader->read(links);
      });
      add_to_digest(digest, links);
      add_to_fingerprint(fingerprint, links, u.colours());
      run.note_progress();
    });
  });

  const Plaquettes means = measure_plaquettes(u);
  LoadedLinks loaded;
  loaded.digest = run.comm.ask_leader([&] {
    as_interruptions("read " + name, [&] { reader->verify(means.all, means.link_trace); });
    return digest.finish();
  });
  loaded.fingerprint = run.comm.ask_leader([&] { return fingerprint.finish().substr(0, 32); });
  loaded.provenance = formats::parse_provenance(
      run.comm.ask_leader([&] { return formats::provenance_text(reader->description().provenance); }));
  loaded.is_open = run.comm.leader_says(run.comm.leads() && reader->is_open());
  try {
    if (loaded.is_open) require_open_boundaries_known(run.task.job(), name);
  } catch (const BadInput& fault) {
    throw Interruption(Interruption::Cause::bad_input, fault.what());
  }
  return loaded;
}

StoredLinks store_links(const TaskRun& run, const GaugeField& u, const formats::Provenance& provenance,
                        const FileKind& kind) {
  StoredLinks stored;
  until_stored(run, [&] { stored = try_to_store(run, u, provenance, kind); });
  return stored;
}

}  // namespace quarry::worker

#include "worker/links_transfer.h"

#include <spdlog/spdlog.h>

#include <optional>

#include "kernels/formats/gauge_reader.h"
#include "kernels/formats/ildg_writer.h"
#include "kernels/lattice/slabs.h"
#include "kernels/measure/plaquette.h"
#include "proto/rpc/sha256.h"
#include "worker/interruption.h"

namespace quarry::worker {
namespace {

using Cause = Interruption::Cause;

template <class Work>
void blaming_the_file(const Work& work) {
  try {
    work();
  } catch (const formats::BadFile& fault) {
    throw Interruption(Cause::bad_input, fault.what());
  }
}

void add_to_digest(Sha256& digest, std::span<const double> links) {
  formats::write_big_endian(links, [&](std::span<const std::byte> bytes) { digest.add(bytes); });
}

StoredLinks try_to_store(const TaskRun& run, const GaugeField& u) {
  std::unique_ptr<Upload> upload;
  std::optional<formats::IldgWriter> writer;
  Sha256 digest;
  StoredLinks stored;
  run.team.agree([&] {
    gather_slabs(u.directions(), [&](std::span<const double> links) {
      if (!upload) {
        upload = run.coordinator->upload();
        writer.emplace(u.colours(), u.lattice().extents(),
                       [&](std::span<const std::byte> bytes) { upload->write(bytes); });
      }
      try {
        writer->write(links);
      } catch (const std::domain_error&) {
        throw Interruption(Cause::failed, fmt::format("a link is not finite after {} updates", run.update));
      }
      add_to_digest(digest, links);
      run.coordinator->report(run.update, run.activity);
    });
    if (run.team.leads()) stored = {upload->finish(), digest.finish()};
  });
  return stored;
}

}  // namespace

std::string load_links(const TaskRun& run, const std::string& blob, const std::string& name, GaugeField& u) {
  std::unique_ptr<formats::ByteSource> source;
  std::optional<formats::GaugeReader> reader;
  Sha256 digest;
  run.team.agree([&] {
    scatter_slabs(u.directions(), [&](std::span<double> links) {
      blaming_the_file([&] {
        if (!reader) {
          source = run.coordinator->open_blob(blob);
          reader.emplace(*source, name,
                         formats::Expectation{fmt::format("SU({})", u.colours()), u.lattice().extents()});
        }
        reader->read(links);
      });
      add_to_digest(digest, links);
      run.coordinator->report(run.update, run.activity);
    });
  });

  const Plaquettes means = measure_plaquettes(u);
  return run.team.ask_leader([&] {
    blaming_the_file([&] { reader->verify_means(means.all, means.link_trace); });
    return digest.finish();
  });
}

StoredLinks store_links(const TaskRun& run, const GaugeField& u) {
  for (bool first = true;; first = false) {
    try {
      return try_to_store(run, u);
    } catch (const Interruption& interruption) {
      if (interruption.cause() != Cause::coordinator_away) throw;
      run.team.agree([&] {
        if (!run.team.leads()) return;
        if (first) spdlog::warn("waiting to store a configuration: {}", interruption.what());
        run.coordinator->pause();
      });
    }
  }
}

}  // namespace quarry::worker

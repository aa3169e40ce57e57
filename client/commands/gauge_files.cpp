// The commands that work on gauge files alone, with no job and no pool.
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <iostream>

#include "client/commands/commands.h"
#include "client/commands/values.h"
#include "client/output/json.h"
#include "client/output/text.h"
#include "client/system/interrupt.h"
#include "common/job/bad_input.h"
#include "common/rpc/sha256.h"
#include "common/system/atomic_file.h"
#include "kernels/formats/file_source.h"
#include "kernels/formats/gauge_writer.h"
#include "kernels/formats/time_slices.h"

namespace quarry::client {
namespace {

using Facts = nlohmann::ordered_json;

formats::Expectation expectation_from(const Options& options) {
  formats::Expectation expectation{options.group, std::nullopt};
  if (const auto& lattice = options.lattice; !lattice.empty()) {
    expectation.extents = {lattice[0], lattice[1], lattice[2], lattice[3]};
  }
  return expectation;
}

const char* precision_name(int bits) { return bits == 32 ? "single" : "double"; }

Facts facts_of(const std::string& file, const formats::Description& description) {
  return {{"file", file},
          {"format", description.format},
          {"group", description.group},
          {"lattice", description.extents},
          {"precision", precision_name(description.bits)}};
}

void print_facts(const Facts& facts) {
  for (const auto& [name, value] : facts.items()) {
    const std::string text = value.is_string() ? printable(value.get<std::string>()) : value.dump();
    std::cout << (name == "file" ? text : fmt::format("  {:12} {}", name, text)) << '\n';
  }
  std::cout.flush();
}

Facts inspect_file(const std::string& file, const formats::Expectation& expectation) {
  formats::FileSource source(file);
  formats::GaugeReader reader(source, file, expectation);
  formats::MeanMeter meter(reader.description());
  Sha256 digest;
  reader.read_all([&](std::span<const double> links) {
    meter.add(links);
    formats::write_big_endian(links, [&](std::span<const std::byte> bytes) { digest.add(bytes); });
  });
  formats::Means means = meter.means();
  reader.verify(means.plaquette, means.link_trace);
  if (reader.is_open()) means = formats::without_open_edge(means, reader.description().extents[3]);

  Facts facts = facts_of(file, reader.description());
  facts["checksum"] = reader.has_checksum() ? "verified" : "absent";
  facts["header_means"] = reader.states_means() ? "verified" : "absent";
  if (reader.is_open()) facts["boundary"] = "open";
  facts["plaquette"] = means.plaquette;
  facts["link_trace"] = means.link_trace;
  facts["digest"] = digest.finish();
  if (const auto& provenance = reader.description().provenance; !provenance.empty()) facts["provenance"] = provenance;
  return facts;
}

std::string format_to_write(const Options& options) {
  if (options.format) return *options.format;
  const std::string extension = std::filesystem::path(options.target).extension();
  if (const auto format = extension.empty() ? std::nullopt : find_format(extension.substr(1))) return *format;
  throw BadInput(
      fmt::format("{}: the name does not tell a format; end it with .ildg, .scidac, .nersc, .milc, .openqcd or .h5, or "
                  "give --format",
                  options.target));
}

void require_new_target(const Options& options) {
  std::error_code ignored;
  if (std::filesystem::equivalent(options.subject, options.target, ignored)) {
    throw BadInput(fmt::format("{} is the file that is read; choose another name", options.target));
  }
  if (exists(std::filesystem::symlink_status(options.target, ignored))) {
    throw BadInput(fmt::format("{} already exists; remove it, or choose another name", options.target));
  }
}

/// Reads to the end and verifies all that the file states.
void copy_links(formats::GaugeReader& reader, formats::GaugeWriter& writer, const std::stop_token& stop) {
  formats::MeanMeter meter(reader.description());
  reader.read_all([&](std::span<const double> links) {
    throw_if_stopped(stop);
    if (reader.states_means()) meter.add(links);
    writer.write(links);
  });
  reader.verify(meter.means().plaquette, meter.means().link_trace);
}

}  // namespace

ExitStatus show_file_info(const Options& options) {
  ExitStatus status = kExitDone;
  Facts files = Facts::array();
  for (const std::string& file : options.files) {
    try {
      files.push_back(inspect_file(file, expectation_from(options)));
      if (!options.json) print_facts(files.back());
    } catch (const formats::BadFile& fault) {
      tell(fmt::format("quarry: {}", fault.what()));
      files.push_back({{"file", file}, {"error", fault.what()}});
      status = kExitBadInput;
    }
  }
  if (options.json) std::cout << document({{"files", files}});
  return status;
}

ExitStatus convert_file(const Options& options) {
  const Interrupt interrupt;
  formats::FileSource source(options.subject);
  require_new_target(options);
  const std::string format = format_to_write(options);
  formats::GaugeReader reader(source, options.subject, expectation_from(options));
  formats::Description written = reader.description();
  written.format = format;
  written.bits = options.bits.value_or(formats::writable_format(format).most_bits);

  std::optional<AtomicFile> file;
  try {
    file.emplace(options.target);
  } catch (const std::system_error& error) {
    throw BadInput(error.what());
  }
  const formats::ByteSink sink = [&](std::span<const std::byte> bytes) {
    throw_if_stopped(interrupt.token());
    file->write(bytes);
  };
  try {
    // Beside the target there is room for a file of this size, whereas TMPDIR may be small or in memory.
    formats::GaugeWriter writer(written, sink, std::filesystem::absolute(options.target).parent_path());
    copy_links(reader, writer, interrupt.token());
  } catch (const std::logic_error& unfit) {
    throw BadInput(fmt::format("{}: {}", options.subject, unfit.what()));
  }
  // The name may have been taken meanwhile.
  require_new_target(options);
  file->commit();

  if (options.json) std::cout << document(facts_of(options.target, written));
  tell(fmt::format("wrote {}: {}, {} precision{}", options.target, format, precision_name(written.bits),
                   written.bits < reader.description().bits ? ", rounded from double" : ""));
  return kExitDone;
}

}  // namespace quarry::client

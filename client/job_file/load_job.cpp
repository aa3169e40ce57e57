#include "client/job_file/load_job.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <google/protobuf/util/message_differencer.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <set>

#include "client/job_file/nesting.h"
#include "client/job_file/overrides.h"
#include "client/job_file/read_job.h"
#include "client/job_file/scan_rows.h"
#include "client/job_file/syntax.h"
#include "common/job/admission.h"
#include "common/job/bad_input.h"
#include "common/job/conventions.h"
#include "common/job/defaults.h"
#include "common/job/ensemble.h"
#include "common/job/facts.h"
#include "common/job/find_files.h"
#include "common/job/group.h"
#include "common/job/provenance.h"
#include "common/job/rules.h"
#include "common/job/scan.h"
#include "kernels/formats/file_source.h"
#include "kernels/formats/gauge_reader.h"
#include "kernels/formats/photon_reader.h"

namespace quarry::client {
namespace {

namespace fs = std::filesystem;
using google::protobuf::util::MessageDifferencer;

/// Room for the longest list of files.
constexpr std::size_t kLargestJobFile = std::size_t{8} << 20;

toml::table parse_file(const fs::path& file) {
  std::ifstream stream(file, std::ios::binary);
  std::string text;
  // In pieces, as a pipe has no size.
  for (std::array<char, 1 << 16> piece{}; stream && text.size() <= kLargestJobFile;) {
    stream.read(piece.data(), piece.size());
    text.append(piece.data(), stream.gcount());
  }
  if (text.size() > kLargestJobFile) {
    throw BadInput(fmt::format("{}: too large for a job file; the limit is 8 MiB", file.string()));
  }
  if (!stream.eof()) {
    throw BadInput(
        fmt::format("{}: cannot read the job file: {}", file.string(), std::generic_category().message(errno)));
  }
  require_shallow_keys(text, file.string());
  try {
    toml::table table = toml::parse(text, file.string());
    if (table.size() < 2 || may_be_job(text)) return table;
    throw BadInput(fmt::format("{}: not a job, as it has no [generate] or [input]{}", file.string(), kToMigrating));
  } catch (const toml::parse_error& error) {
    refuse_foreign_input(text, file.string());
    throw BadInput(fmt::format("{}:{}: not valid TOML: {}{}", file.string(), error.source().begin.line,
                               error.description(), syntax_advice(text, error)));
  }
}

formats::Description describe(const fs::path& path, const std::string& name, const formats::Expectation& expectation) {
  formats::FileSource source(path);
  return formats::GaugeReader(source, name, expectation).description();
}

void expand_files(v1::Input& input, const fs::path& folder) {
  google::protobuf::RepeatedPtrField<std::string> names;
  for (int index = 0; index < input.files_size(); ++index) {
    for (std::string& name : find_files(folder, input.files(index), fmt::format("input.files.{}", index))) {
      names.Add(std::move(name));
    }
    if (names.size() > kMostInputFiles) {
      throw BadInput(fmt::format("input.files must name at most {} files", kMostInputFiles), "input.files");
    }
  }
  *input.mutable_files() = std::move(names);
}

formats::Expectation expectation_of(const v1::Input& input) {
  formats::Expectation expectation;
  if (input.has_group()) expectation.group = canonical_group(input.group(), "input.group");
  if (!input.lattice().empty()) {
    expectation.extents = {input.lattice(0), input.lattice(1), input.lattice(2), input.lattice(3)};
  }
  return expectation;
}

void expand_collection(LoadedJob& loaded, const Catalogue& catalogue) {
  v1::Input& input = *loaded.job.mutable_input();
  v1::ListCollectionRequest request;
  request.set_collection(input.collection());
  *request.mutable_files() = input.files();
  const v1::ListCollectionResponse found = catalogue.collection(request);
  *input.mutable_files() = found.files();
  for (int i = 0; i < found.files_size(); ++i) loaded.blobs[found.files(i)] = found.blobs().at(i);
}

using Opener = std::function<std::unique_ptr<formats::ByteSource>(const std::string& name)>;

/// Other programs' files have an empty action.
void follow_headers(v1::Job& job, std::set<Provenance> actions) {
  actions.erase(Provenance{});
  if (actions.empty()) return;
  v1::Job followed = job;
  follow_chain(followed, couplings_in(*actions.begin()));
  for (const Provenance& action : actions) {
    v1::Job other = job;
    follow_chain(other, couplings_in(action));
    if (MessageDifferencer::Equals(other, followed)) continue;
    throw BadInput(
        "the files come from chains with different couplings, so a step's u0 or beta has no default; state "
        "it, or give each chain a job of its own",
        "input.files");
  }
  *job.mutable_step() = followed.step();
}

/// Reads every header, and takes from them the group, the lattice and the conventions of their chain.
void inspect_files(v1::Job& job, const Opener& open, Places& places) {
  v1::Input& input = *job.mutable_input();
  const formats::Expectation expectation = expectation_of(input);
  const auto header_of = [&](const std::string& name) {
    return formats::GaugeReader(*open(name), name, expectation).description();
  };
  const std::string& first_name = input.files(0);
  const formats::Description first = header_of(first_name);
  std::set<std::string> seen{first_name};
  std::set<Provenance> actions{action_in(first.provenance)};
  for (const std::string& name : input.files()) {
    if (!seen.insert(name).second) continue;
    const formats::Description found = header_of(name);
    actions.insert(action_in(found.provenance));
    if (found.group == first.group && found.extents == first.extents) continue;
    throw BadInput(
        fmt::format("a job's files must share one group and lattice, but {} is {} on [{}], and {} is {} on [{}]",
                    first_name, first.group, fmt::join(first.extents, ", "), name, found.group,
                    fmt::join(found.extents, ", ")),
        "input.files");
  }
  const std::string place = fmt::format("{}: {}", places.of("input.files.0"), first_name);
  if (!expectation.group) places.set("input.group", place);
  if (!expectation.extents) places.set("input.lattice", place);
  input.set_group(first.group);
  input.mutable_lattice()->Assign(first.extents.begin(), first.extents.end());
  follow_headers(job, std::move(actions));
}

void add_folder(LoadedJob& loaded, const v1::Ensemble& source, const fs::path& folder) {
  for (const v1::ConfigurationResult& configuration : source.configurations()) {
    if (!is_selected(loaded.job.input(), configuration.stream(), configuration.index())) continue;
    const std::string& name = configuration.blob();
    loaded.files[name] = folder / name;
    if (fs::is_regular_file(folder / name)) continue;
    throw BadInput(
        fmt::format("input.ensemble lacks the file {}; fetch it, or select others by first, last and every", name),
        "input.ensemble");
  }
  loaded.folders[source.status().id()] = source;
}

void resolve_input(LoadedJob& loaded, const fs::path& folder, const CatalogueSource& catalogue, Places& places) {
  // Faults of the job file come before those of its files. A copy, as the defaults would contradict the files.
  v1::Job copy = loaded.job;
  apply_rules(copy);
  v1::Input& input = *loaded.job.mutable_input();
  if (input.has_ensemble() && catalogue) {
    const v1::Ensemble source = catalogue().ensemble(input.ensemble());
    resolve_ensemble(loaded.job, source.status().id(), source.generate());
    if (!source.configurations().empty()) add_folder(loaded, source, folder);
  }
  if (input.has_ensemble() || input.files().empty()) return;
  if (!input.has_collection()) {
    expand_files(input, folder);
    return inspect_files(
        loaded.job,
        [&](const std::string& name) {
          return std::make_unique<formats::FileSource>(loaded.files[name] = folder / name);
        },
        places);
  }
  if (!catalogue) throw BadInput("input.collection needs a coordinator that has it; give --server", "input.collection");
  expand_collection(loaded, catalogue());
  inspect_files(loaded.job, [&](const std::string& name) { return catalogue().open(loaded.blobs.at(name)); }, places);
}

LoadedJob resolve(v1::Job typed, const fs::path& folder, const CatalogueSource& catalogue, Places& places) {
  LoadedJob loaded{std::move(typed), {}};
  v1::Job& job = loaded.job;
  if (job.has_input() && !job.has_generate()) resolve_input(loaded, folder, catalogue, places);
  job = admitted(job);
  if (job.generate().has_start_file()) {
    const std::string& name = job.generate().start_file();
    loaded.files[name] = folder / name;
    describe(folder / name, name, {job.generate().group(), extents_of(job)});
  }
  for (const std::string& name : step_files(job)) {
    formats::FileSource source(loaded.files[name] = folder / name);
    const formats::PhotonReader of_the_right_length(source, name, extents_of(job));
  }
  return loaded;
}

void add_row(LoadedJob& scan, LoadedJob row, const std::string& set) {
  check_set(set);
  for (const auto& [name, blob] : row.blobs) {
    if (scan.blobs.emplace(name, blob).first->second != blob)
      throw BadInput(fmt::format("the name {:?} stands for another file in an earlier row", name));
  }
  scan.files.merge(row.files);
  scan.folders.merge(row.folders);
  for (const auto& [name, blob] : scan.blobs) {
    if (scan.files.contains(name))
      throw BadInput(fmt::format("the name {:?} stands for a file here and one in a collection", name));
  }
  scan.scan.emplace_back().set_set(set);
  *scan.scan.back().mutable_job() = std::move(row.job);
}

/// Puts the place of a fault's key before its message.
template <class Work>
auto locating_faults(const Places& places, const std::string& context, const Work& work) {
  try {
    return work();
  } catch (const BadInput& fault) {
    throw BadInput(fmt::format("{}: {}{}", places.of(fault.key()), context, fault.what()), fault.key());
  }
}

}  // namespace

std::vector<v1::Job> LoadedJob::jobs() const {
  if (scan.empty()) return {job};
  std::vector<v1::Job> all(scan.size());
  std::ranges::transform(scan, all.begin(), &v1::ScanRow::job);
  return all;
}

LoadedJob load_job(const fs::path& file, const std::vector<std::string>& overrides, const CatalogueSource& catalogue) {
  toml::table table = parse_file(file);
  for (const std::string& assignment : overrides) apply_override(table, assignment);
  const toml::array rows = take_scan(table);
  const fs::path folder = fs::absolute(file).parent_path();
  Places places(file.string());
  v1::Job common = locating_faults(places, "", [&] { return read_job(table, places); });
  if (!common.has_name()) common.set_name(file.stem().string());
  if (rows.empty()) return locating_faults(places, "", [&] { return resolve(common, folder, catalogue, places); });

  LoadedJob scan;
  scan.job.set_name(common.name());
  locating_faults(places, "", [&] { check_scan(scan.job, rows.size()); });
  table.erase("name");
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const RowOverrides row(*rows[i].as_table());
    row.require_apart_from(overrides);
    toml::table own = table;
    row.apply_to(own);
    Places own_places = places;
    locating_faults(own_places, fmt::format("row {} of the scan: ", i), [&] {
      v1::Job job = read_job(own, own_places);
      if (!job.has_name()) job.set_name(row_name(common.name(), i));
      LoadedJob loaded = resolve(std::move(job), folder, catalogue, own_places);
      add_row(scan, std::move(loaded), row.as_json());
    });
  }
  return scan;
}

}  // namespace quarry::client

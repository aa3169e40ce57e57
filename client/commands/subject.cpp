#include "client/commands/subject.h"

#include <fmt/format.h>

#include "client/output/results_file.h"
#include "client/service/folder_ensemble.h"
#include "client/service/local_service.h"
#include "common/job/bad_input.h"

namespace quarry::client {
namespace {

Study stored_study(const std::filesystem::path& path) {
  const std::filesystem::path file = std::filesystem::is_directory(path) ? JobFolder(path).results_file() : path;
  if (!std::filesystem::is_regular_file(file)) {
    throw BadInput(fmt::format("there is no file {}; a run writes it when it ends or is stopped", file.string()));
  }
  return read_results_file(file);
}

Study fetched_study(const Options& options) {
  if (options.endpoint.server.empty()) {
    throw BadInput(fmt::format("there is no folder {}; for a job's id or name, give --server too", options.subject));
  }
  const Coordinator coordinator = coordinator_of(options);
  Collector collector(coordinator, coordinator.job(options.subject), {}, {});
  collector.fetch();
  return collector.study();
}

}  // namespace

Coordinator coordinator_of(const Options& options, const std::stop_token& stop) {
  if (options.endpoint.server.empty()) {
    throw NoServer(
        fmt::format("{} needs a coordinator: give --server HOST:PORT or set QUARRY_SERVER", options.command));
  }
  if (options.endpoint.token_file.empty()) {
    throw NoServer("a coordinator asks for a token: give --token-file FILE or set QUARRY_TOKEN_FILE");
  }
  return Coordinator(options.endpoint, stop);
}

LoadedJob load_job_as_asked(const Options& options) {
  const std::filesystem::path file = options.job_file.value_or(options.subject);
  const v1::JobText text =
      options.job_is_message ? job_message_in(file, options.overrides) : job_text_in(file, options.overrides);
  if (options.endpoint.server.empty()) {
    const std::filesystem::path base = std::filesystem::path(text.file()).parent_path();
    return load_job(text, {.ensemble = [&](const std::string& name) { return ensemble_in_folder(base, name); }});
  }
  std::unique_ptr<Coordinator> dialled;
  const auto coordinator = [&]() -> const Coordinator& {
    if (!dialled) dialled = std::make_unique<Coordinator>(coordinator_of(options));
    return *dialled;
  };
  return load_job(text, {.ensemble = [&](const std::string& name) { return coordinator().ensemble(name); },
                         .collection = [&](const auto& request) { return coordinator().collection(request); },
                         .open = [&](const std::string& blob) { return coordinator().open(blob); }});
}

Study study_as_asked(const Options& options) {
  std::error_code absent;
  Study study =
      std::filesystem::exists(options.subject, absent) ? stored_study(options.subject) : fetched_study(options);
  if (options.drop == 0) return study;
  for (Results& results : study.jobs) results.drop(options.drop);
  if (study.configurations() == 0) throw BadInput(fmt::format("--drop {} leaves no configuration", options.drop));
  return study;
}

}  // namespace quarry::client

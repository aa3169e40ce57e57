#include "client/service/folder_ensemble.h"

#include <fmt/format.h>

#include "client/output/job_folder.h"
#include "client/output/results_file.h"
#include "common/job/bad_input.h"
#include "common/job_file/read_job.h"

namespace quarry::client {
namespace {

v1::ConfigurationResult configuration_in(const Row& row) {
  v1::ConfigurationResult configuration;
  configuration.set_stream(row.stream);
  configuration.set_index(row.index);
  configuration.set_update(row.update);
  configuration.set_digest(row.digest);
  configuration.set_fingerprint(row.fingerprint);
  configuration.mutable_provenance()->insert(row.provenance.begin(), row.provenance.end());
  return configuration;
}

}  // namespace

v1::Ensemble ensemble_in_folder(const std::filesystem::path& base, const std::string& name) {
  const auto fault = [&](std::string_view reason) {
    return BadInput(fmt::format("input.ensemble {:?} {}", name, reason), "input.ensemble");
  };
  const std::filesystem::path file = JobFolder(base / name).results_file();
  if (!std::filesystem::is_regular_file(file)) {
    throw fault(
        "is no folder with a results.h5, which a run writes when it stops; for a coordinator's job, give --server");
  }
  const Study study = read_results_file(file);
  if (study.is_scan()) throw fault("is a scan; name the folder of one of its rows");
  Places places(file.string());
  const v1::Job job = read_job(toml::parse(study.jobs.front().job), places);
  if (!job.has_generate()) throw fault("is the folder of a job that generates nothing");

  v1::Ensemble ensemble;
  // "chain.out/" and "./chain.out" are the same ensemble.
  const JobFolder folder((std::filesystem::path(name) / "").lexically_normal().parent_path());
  ensemble.mutable_status()->set_id(folder.path().empty() ? "." : folder.path().string());
  *ensemble.mutable_generate() = job.generate();
  for (const Row& row : study.jobs.front().rows) {
    if (row.digest.empty()) continue;
    v1::ConfigurationResult& configuration = *ensemble.add_configurations() = configuration_in(row);
    configuration.set_blob(folder.configuration_file(configuration, job.generate().streams()));
  }
  if (job.generate().keep() && ensemble.configurations().empty()) throw fault("holds no configuration yet");
  return ensemble;
}

}  // namespace quarry::client

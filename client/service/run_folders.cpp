#include "client/service/run_folders.h"

#include <fmt/format.h>

#include "client/job_file/read_job.h"
#include "client/output/job_folder.h"
#include "client/output/results_file.h"
#include "common/job/bad_input.h"
#include "kernels/formats/file_source.h"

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

v1::Ensemble RunFolders::ensemble(const std::string& name) const {
  const auto fault = [&](std::string_view reason) {
    return BadInput(fmt::format("input.ensemble {:?} {}", name, reason), "input.ensemble");
  };
  const std::filesystem::path file = JobFolder(base_ / name).results_file();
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

v1::ListCollectionResponse RunFolders::collection(const v1::ListCollectionRequest& /*request*/) const {
  throw BadInput("input.collection needs a coordinator that has it; give --server", "input.collection");
}

std::unique_ptr<formats::ByteSource> RunFolders::open(const std::string& blob) const {
  return std::make_unique<formats::FileSource>(base_ / blob);
}

}  // namespace quarry::client

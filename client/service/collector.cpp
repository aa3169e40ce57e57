#include "client/service/collector.h"

#include <fmt/core.h>
#include <grpcpp/support/status_code_enum.h>

#include <algorithm>
#include <optional>
#include <thread>
#include <utility>

#include "client/job_file/write_job.h"
#include "client/output/text.h"
#include "client/system/interrupt.h"
#include "proto/job/facts.h"
#include "proto/job/scan.h"

namespace quarry::client {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds kRetryPause{250};

Collector::Collector(const Coordinator& coordinator, const v1::GetJobResponse& job, Delivery delivery,
                     std::stop_token stop)
    : coordinator_(coordinator), delivery_(std::move(delivery)), stop_(std::move(stop)), study_{job.status(), {}} {
  if (job.scan().empty()) add_part(job.job(), job.status(), "");
  for (const v1::ScanRow& row : job.scan()) add_part(row.job(), row.status(), row.set());
}

void Collector::add_part(const v1::Job& job, const v1::JobStatus& status, const std::string& set) {
  parts_.push_back({job, status.configurations_done()});
  study_.jobs.push_back({status, to_toml(job), {}, {}, set});
}

void Collector::fetch() {
  for (std::size_t part = 0; part < parts_.size(); ++part) {
    coordinator_.list_results(study_.jobs[part].status.id(), [&](const v1::ConfigurationResult& configuration) {
      throw_if_stopped(stop_);
      take(part, configuration);
    });
  }
}

v1::WatchJobRequest Collector::next_request() const {
  v1::WatchJobRequest request;
  request.set_id(study_.status.id());
  if (study_.is_scan()) {
    for (const Part& part : parts_) request.add_after_rows(part.last_event);
  } else {
    request.set_after(parts_.front().last_event);
  }
  return request;
}

void Collector::follow(Progress& progress, std::chrono::seconds patience) {
  // Only the stream's own last reply says that the job has ended and that every event is here.
  if (has_ended(study_.status)) study_.status.set_state(v1::JobStatus::STATE_RUNNING);
  std::optional<Clock::time_point> away_since;
  while (!has_ended(study_.status) && !stop_.stop_requested()) {
    try {
      coordinator_.watch(next_request(), stop_, [&](const v1::WatchJobResponse& reply) {
        if (std::exchange(away_since, std::nullopt)) progress.note("the coordinator is back");
        take(reply, progress);
      });
      if (has_ended(study_.status) || stop_.stop_requested()) return;
      throw RpcError(grpc::StatusCode::UNAVAILABLE, "the coordinator is stopping");
    } catch (const RpcError& error) {
      const Clock::time_point now = Clock::now();
      if (!error.is_transient() || now - away_since.value_or(now) >= patience) throw;
      if (!away_since) {
        away_since = now;
        study_.status.set_activity("waiting for the coordinator");
        progress.update(study_.status);
        progress.note(fmt::format("the coordinator is away; trying for {}", duration_text(patience.count())));
      }
      coordinator_.await_connection(kRetryPause);
      std::this_thread::sleep_until(now + kRetryPause);
    }
  }
}

bool Collector::has_caught_up() const {
  return std::ranges::equal(study_.jobs, parts_, [](const Results& results, const Part& part) {
    return results.rows.size() >= part.committed_at_start;
  });
}

const Study& Collector::study() {
  for (Results& results : study_.jobs) results.sort();
  if (!study_.is_scan()) study_.jobs.front().status = study_.status;
  return study_;
}

void Collector::take(const v1::WatchJobResponse& reply, Progress& progress) {
  const std::size_t part = reply.row();
  if (part >= parts_.size()) throw std::runtime_error("the scan has gained rows; follow it again");
  for (const v1::Event& event : reply.events()) {
    if (event.has_configuration()) take(part, event.configuration());
    const std::string& warning = event.configuration().warning();
    progress.warn(study_.is_scan() ? in_row(part, warning) : warning);
    parts_[part].last_event = event.number();
  }
  if (reply.has_row_status()) study_.jobs[part].status = reply.row_status();
  if (reply.has_status()) {
    study_.status = reply.status();
    progress.update(reply.status());
    progress.warn(reply.status().warning());
  }
}

void Collector::take(std::size_t part, const v1::ConfigurationResult& configuration) {
  if (delivery_.folder != nullptr) deliver_files(part, configuration);
  const v1::Input& input = parts_[part].job.input();
  const bool is_file = std::cmp_less(configuration.index(), input.files_size());
  study_.jobs[part].add(configuration, is_file ? input.files(configuration.index()) : "");
}

void Collector::deliver_files(std::size_t part, const v1::ConfigurationResult& configuration) const {
  const JobFolder folder = study_.is_scan() ? delivery_.folder->row(part) : JobFolder(delivery_.folder->path());
  const int streams = streams_of(parts_[part].job);
  if (!configuration.blob().empty() && delivery_.indices.contains(configuration.index())) {
    deliver(configuration.blob(), folder.configuration_file(configuration, streams));
  }
  for (int step = 0; step < configuration.steps_size(); ++step) {
    for (int file = 0; file < configuration.steps(step).files_size(); ++file) {
      deliver(configuration.steps(step).files(file).blob(), folder.saved_file(configuration, streams, step, file));
    }
  }
}

void Collector::deliver(const std::string& blob, const std::filesystem::path& path) const {
  if (std::filesystem::exists(path)) return;
  std::filesystem::create_directories(path.parent_path());
  if (!delivery_.blob_folder.empty()) {
    std::error_code cannot_link;
    std::filesystem::create_hard_link(delivery_.blob_folder / blob, path, cannot_link);
    if (!cannot_link) return;
  }
  Transfer{coordinator_, stop_, delivery_.patience}.download(blob, path);
}

}  // namespace quarry::client

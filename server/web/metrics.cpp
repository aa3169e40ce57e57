#include "server/web/metrics.h"

#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>
#include <spdlog/spdlog.h>

#include "server/refusal.h"
#include "server/web/replies.h"

namespace quarry::server::web {
namespace {

using prometheus::MetricType;

std::vector<prometheus::MetricFamily> families_of(Counters counters, const std::filesystem::path& state_folder) {
  std::vector<prometheus::MetricFamily> families;
  const auto add = [&](const char* name, const char* help, MetricType type,
                       const std::map<std::string, std::int64_t>& by_state) {
    families.push_back({name, help, type, {}});
    for (const auto& [state, count] : by_state) {
      prometheus::ClientMetric& metric = families.back().metric.emplace_back();
      if (!state.empty()) metric.label.push_back({"state", state});
      metric.counter.value = metric.gauge.value = static_cast<double>(count);
    }
  };
  auto& tasks = counters.tasks;
  add("quarry_tasks", "Tasks of the jobs that are kept", MetricType::Gauge,
      {{"waiting", tasks[TaskState::kWaiting]},
       {"queued", tasks[TaskState::kQueued]},
       {"running", tasks[TaskState::kLeased]},
       {"done", tasks[TaskState::kDone]},
       {"failed", tasks[TaskState::kFailed] + tasks[TaskState::kLostWorkers]},
       {"cancelled", tasks[TaskState::kCancelled]}});
  add("quarry_pools", "Pools that are connected", MetricType::Gauge,
      {{"idle", counters.idle_pools}, {"busy", counters.busy_pools}});
  add("quarry_watchers", "Clients that follow a job", MetricType::Gauge, {{"", counters.watchers}});
  add("quarry_commits_total", "Commits of workers", MetricType::Counter, {{"", counters.commits}});
  add("quarry_lost_leases_total", "Workers that died, hung or were cut off", MetricType::Counter,
      {{"", counters.lost_leases}});
  std::error_code unknown;
  add("quarry_free_bytes", "Room on the disk of the state", MetricType::Gauge,
      {{"", std::filesystem::space(state_folder, unknown).available}});
  return families;
}

}  // namespace

Metrics::Metrics(Gate& gate, Coordinator& coordinator, std::filesystem::path state, const Address& address,
                 const std::optional<TlsIdentity>& tls)
    : gate_(gate),
      coordinator_(coordinator),
      state_(std::move(state)),
      server_(address, tls ? tls->certificates : "", tls ? tls->key : "",
              with_error_replies([this](const Request& request) { return answer(request); })) {
  spdlog::info("metrics are at {}://{}:{}/metrics", tls ? "https" : "http", address.pinned().host, server_.port());
}

Reply Metrics::answer(const Request& request) {
  gate_.authorize(request.authorization, Right::kReadJobs);
  if (request.target.substr(0, request.target.find('?')) != "/metrics") {
    throw Refusal(Code::kNotFound, "this port serves only /metrics");
  }
  return {200, "text/plain; version=0.0.4; charset=utf-8",
          prometheus::TextSerializer().Serialize(families_of(coordinator_.counters(), state_))};
}

}  // namespace quarry::server::web

#include "server/pools/kubernetes.h"

#include <fmt/format.h>

#include <algorithm>

#include "server/pools/kubernetes_api.h"
#include "server/pools/kubernetes_job.h"

namespace quarry::server {
namespace {

using nlohmann::json;

constexpr std::size_t kEndedJobsKept = 3;

bool has_condition(const json& job, const std::string& type) {
  const json conditions = job.value("/status/conditions"_json_pointer, json::array());
  return std::ranges::any_of(conditions, [&](const json& condition) {
    return condition.value("type", "") == type && condition.value("status", "") == "True";
  });
}

/// An MPIJob's last condition. Only its pods say why no node takes them, and the coordinator may not read pods.
std::string last_condition(const json& job) {
  const json conditions = job.value("/status/conditions"_json_pointer, json::array());
  if (conditions.empty()) return "no MPI Operator has taken up its MPIJob";
  return fmt::format("{} (\"kubectl describe pods\" tells more)", conditions.back().value("message", "its pods wait"));
}

class Kubernetes : public Provider {
 public:
  Kubernetes(PoolRecipe recipe, std::stop_token stop) : recipe_(std::move(recipe)), stop_(std::move(stop)) {}

  std::vector<Allocation> list() override {
    const json reply = call("GET", fmt::format("?labelSelector={}%3D{}", kFamilyLabel, recipe_.family()));
    auto jobs = reply.at("items").get<std::vector<json>>();
    std::ranges::stable_sort(jobs, {},
                             [](const json& job) { return job.at("metadata").value("creationTimestamp", ""); });
    std::vector<Allocation> allocations;
    std::vector<std::string> ended;
    for (const json& job : jobs) {
      if (job.at("metadata").contains("deletionTimestamp")) continue;
      const std::string name = job.at("metadata").at("name");
      if (has_condition(job, "Succeeded") || has_condition(job, "Failed")) {
        ended.push_back(name);
      } else {
        allocations.push_back(
            {.id = name, .handle = name, .has_started = has_condition(job, "Running"), .reason = last_condition(job)});
      }
    }
    // The operator never deletes an MPIJob. The newest few stay, for their logs.
    for (std::size_t oldest = 0; oldest + kEndedJobsKept < ended.size(); ++oldest) call("DELETE", "/" + ended[oldest]);
    return allocations;
  }

  void request(const std::string& id) override { call("POST", "?fieldValidation=Strict", mpi_job(recipe_, id)); }

  void cancel(const Allocation& allocation) override { call("DELETE", "/" + allocation.handle); }

 private:
  json call(const std::string& method, const std::string& rest, const json& body = {}) {
    return call_mpijobs(std::get<KubernetesSettings>(recipe_.cluster), method, rest, body, stop_);
  }

  PoolRecipe recipe_;
  std::stop_token stop_;
};

}  // namespace

std::unique_ptr<Provider> kubernetes_provider(const PoolRecipe& recipe, const std::stop_token& stop) {
  return std::make_unique<Kubernetes>(recipe, stop);
}

}  // namespace quarry::server

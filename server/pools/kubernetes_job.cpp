#include "server/pools/kubernetes_job.h"

#include <fmt/format.h>

#include <sstream>

namespace quarry::server {
namespace {

using nlohmann::json;
using Command = std::vector<std::string>;

// A large checkpoint takes minutes to send.
constexpr int kGraceSeconds = 300;
constexpr int kImageUser = 1000;

json json_of(const toml::table& table) {
  std::stringstream text;
  text << toml::json_formatter(table);
  return json::parse(text);
}

json pod_spec(const KubernetesSettings& settings, const Command& command, const Command& before_stop) {
  json container = R"({
    "name": "quarry",
    "securityContext": {
      "allowPrivilegeEscalation": false, "readOnlyRootFilesystem": true, "capabilities": {"drop": ["ALL"]}
    },
    "volumeMounts": [{"name": "scratch", "mountPath": "/tmp"}]
  })"_json;
  container["image"] = settings.image;
  container["command"] = command;
  container["lifecycle"]["preStop"]["exec"]["command"] = before_stop;

  json spec = R"({
    "automountServiceAccountToken": false,
    "enableServiceLinks": false,
    "securityContext": {"runAsNonRoot": true, "seccompProfile": {"type": "RuntimeDefault"}},
    "volumes": [{"name": "scratch", "emptyDir": {}}]
  })"_json;
  spec["securityContext"]["runAsUser"] = kImageUser;
  spec["terminationGracePeriodSeconds"] = kGraceSeconds;
  spec["containers"].push_back(container);

  spec.merge_patch(json_of(settings.pod));
  return spec;
}

// Kubernetes signals only a pod's first process. sshd would not pass that on, and mpirun would kill the ranks, so each
// pod first stops them itself.
json launcher_pod(const PoolRecipe& recipe, const KubernetesSettings& settings, const std::string& id) {
  Command command{"mpirun", "-n", std::to_string(recipe.ranks()), "--bind-to", "none"};
  // ssh drops the image's environment, which says where the driver is.
  if (recipe.on_gpu) command.insert(command.end(), {"-x", "LD_LIBRARY_PATH"});
  command.insert(command.end(),
                 {recipe.program(), "--token-file=/etc/quarry/pool/token", "--ca-file=/etc/quarry/pool/cert.pem"});
  const Command options = recipe.worker_options(id);
  command.insert(command.end(), options.begin(), options.end());
  if (recipe.time_limit) command.push_back(fmt::format("--time-limit={}s", recipe.time_limit->count()));

  json spec = pod_spec(settings, command, {"mpirun", "--pernode", "--bind-to", "none", "quarry-stop-ranks"});
  spec["containers"][0]["resources"] = R"({
    "requests": {"cpu": "100m", "memory": "256Mi"}, "limits": {"memory": "256Mi"}
  })"_json;
  return spec;
}

json worker_pod(const PoolRecipe& recipe, const KubernetesSettings& settings) {
  json spec = pod_spec(settings, {"/usr/sbin/sshd", "-D", "-e", "-f", "/etc/quarry/sshd.conf"}, {"quarry-stop-ranks"});
  json& container = spec["containers"][0];
  json& limits = container["resources"]["limits"];
  limits["cpu"] = std::to_string(recipe.ranks_per_node * recipe.threads);
  if (const auto memory = recipe.mebibytes_per_node()) limits["memory"] = fmt::format("{}Mi", *memory);
  if (recipe.on_gpu) limits["nvidia.com/gpu"] = std::to_string(recipe.ranks_per_node);
  limits.merge_patch(json_of(settings.resources));
  container["readinessProbe"] = R"({"tcpSocket": {"port": 2222}})"_json;

  // Rank 0 runs in a worker pod, so the token goes here. A container's own /dev/shm is too small for MPI.
  spec["volumes"].push_back({{"name", "pool"}, {"secret", {{"secretName", settings.secret}}}});
  spec["volumes"].push_back({{"name", "shm"}, {"emptyDir", {{"medium", "Memory"}}}});
  container["volumeMounts"].push_back({{"name", "pool"}, {"mountPath", "/etc/quarry/pool"}, {"readOnly", true}});
  container["volumeMounts"].push_back({{"name", "shm"}, {"mountPath", "/dev/shm"}});
  return spec;
}

json replicas_of(int count, const json& pod) {
  return {{"replicas", count}, {"restartPolicy", "Never"}, {"template", {{"spec", pod}}}};
}

}  // namespace

json mpi_job(const PoolRecipe& recipe, const std::string& id) {
  const auto& settings = std::get<KubernetesSettings>(recipe.cluster);
  // Kubernetes must not retry, since an id is good for one start. The coordinator asks for a new pool instead.
  json job = R"({
    "apiVersion": "kubeflow.org/v2beta1",
    "kind": "MPIJob",
    "spec": {
      "mpiImplementation": "OpenMPI",
      "launcherCreationPolicy": "WaitForWorkersReady",
      "sshAuthMountPath": "/home/quarry/.ssh",
      "runPolicy": {"cleanPodPolicy": "All", "backoffLimit": 0}
    }
  })"_json;
  job["metadata"] = {{"name", id}, {"labels", {{kFamilyLabel, recipe.family()}}}};
  json& spec = job["spec"];
  spec["slotsPerWorker"] = recipe.ranks_per_node;
  spec["mpiReplicaSpecs"]["Launcher"] = replicas_of(1, launcher_pod(recipe, settings, id));
  spec["mpiReplicaSpecs"]["Worker"] = replicas_of(recipe.nodes, worker_pod(recipe, settings));
  return job;
}

}  // namespace quarry::server

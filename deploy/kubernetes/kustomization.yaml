# docs/deployment.md says how to make tls/, and the Secret quarry-pool.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: quarry
resources: [namespace.yaml, rbac.yaml, server.yaml]
images:
  # server.toml names the pools' image.
  - {name: quarry, newName: registry.example.org/quarry, newTag: 0.2.0}
configMapGenerator:
  - {name: quarry-server, files: [server.toml]}
secretGenerator:
  - {name: quarry-tls, files: [tls/cert.pem, tls/key.pem]}

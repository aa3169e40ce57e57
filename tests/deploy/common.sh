# shellcheck shell=bash disable=SC2034
# What the scripts in this folder share.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
work=

fail() {
  echo "FAILED: $*; the logs are in $work" >&2
  exit 1
}

passed() { echo "ok: $*"; }

# Starts the script again with a network and processes of its own: it meets no real cluster, and no daemon outlives it.
isolate() {
  ((EUID == 0)) || { echo "$0 needs root" >&2 && exit 2; }
  (($$ == 1)) || exec unshare --net --uts --pid --fork --kill-child --mount-proc "$0" "$@"
  hostname localhost
  ip link set lo up
  # Resolvers that are told to match the configured addresses find nothing with loopback alone.
  ip address add 192.0.2.1/32 dev lo
  unset "${!QUARRY_@}" "${!SLURM_@}" "${!SBATCH_@}" KUBECONFIG
}

# A folder that goes if the script succeeds.
enter_work_folder() {
  work=$(mktemp -d)
  chmod 755 "$work"
  trap '(($? != 0)) || rm -rf "$work"' EXIT
  cd "$work"
}

# await WHAT COMMAND...
await() {
  local what=$1 deadline=$((SECONDS + 120))
  shift
  until "$@" &>/dev/null; do
    ((SECONDS < deadline)) || fail "waited in vain until $what"
    sleep 0.3
  done
}

# prints PATTERN COMMAND...
prints() {
  local pattern=$1
  shift
  grep -Eq -- "$pattern" <<<"$("$@")"
}

# runs_first_job COMMAND..., where the command runs examples/first.toml.
runs_first_job() {
  local table
  table=$("$@") || fail "$* exited with $?"
  [[ $table == *'succeeded, 10 configurations'*'plaquette '*' 0.58'[0-3]*'pion'* ]] || fail "not the README's result: $table"
}

# Its options are in the array server_options.
server_options=()
start_coordinator() {
  quarry-server "${server_options[@]}" >>"$work/server.log" 2>&1 &
  coordinator=$!
  await "the coordinator answers" quarry pools
}

stop_coordinator() {
  kill "$coordinator"
  wait "$coordinator" || fail "the coordinator exited with $?"
}

#!/usr/bin/env bash
# One pool, which checkpoints and leaves before the allocation ends. The coordinator submits it for pools on demand.
#
#   sbatch --nodes=2 --ntasks-per-node=8 --time=24:00:00 pool.sbatch \
#     quarry-worker --server HOST:PORT --token-file F --ca-file F --idle-seconds 300
#
#SBATCH --job-name=quarry-pool
set -euo pipefail

# The set-up below is repeated in run.sbatch, because sbatch runs a copy of this one file from its spool folder.

# A site's default for srun --mpi suits its MPI. If it has none, srun would start each rank as a world of one.
if [[ -z ${SLURM_MPI_TYPE:-} && $(scontrol show config) =~ MpiDefault\ *=\ *(none|\(null\)) ]]; then
  export SLURM_MPI_TYPE=pmix
fi
# Some versions of srun do not inherit --cpus-per-task from sbatch.
export SRUN_CPUS_PER_TASK=${SLURM_CPUS_PER_TASK:-1}

# One task of an array has the id of the whole array, and a user's defaults for squeue could hide the job.
job=${SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID}${SLURM_ARRAY_TASK_ID:+_$SLURM_ARRAY_TASK_ID}
unset "${!SQUEUE_@}"
limit=()
# Slurm tells the end itself from 23.02 on. A busy controller may not answer at once.
end=${SLURM_JOB_END_TIME:-}
for pause in 0 5 15 40; do
  [[ -z $end ]] || break
  sleep "$pause"
  end=$(SLURM_TIME_FORMAT=%s squeue --noheader --jobs="$job" --format=%e) || end=
done
[[ -n $end ]] || echo "squeue does not answer, so this allocation's end is unknown" >&2
[[ $end =~ ^[0-9]+$ ]] && limit=(--time-limit "$((end - $(date +%s)))s")

# Slurm sends SIGTERM to the ranks itself. This script must outlast them, or the job ends before their checkpoint.
trap : TERM
srun --kill-on-bad-exit "$@" "${limit[@]}"

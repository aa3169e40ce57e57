#!/usr/bin/env bash
# Runs a job inside its allocation, with no coordinator elsewhere, and goes back in the queue until the job has ended.
#
#   sbatch --nodes=2 --ntasks-per-node=8 run.sbatch JOB.toml [options of `quarry run`]
#
#SBATCH --job-name=quarry-run
#SBATCH --time=24:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail

# The set-up below is repeated in pool.sbatch, because sbatch runs a copy of this one file from its spool folder.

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

# A run that has committed nothing in its time exits with 1.
# A cancelled job also stops with 75, and must stay cancelled. Slurm itself requeues one that it pre-empts.
signalled=false
trap signalled=true TERM

status=0
quarry run --launcher 'srun --kill-on-bad-exit' "${limit[@]}" "$@" || status=$?
if ((status == 75)) && ! $signalled; then
  for pause in 0 2 5; do
    sleep "$pause"
    scontrol requeue "$job" && break
  done
fi
exit "$status"

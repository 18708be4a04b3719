#!/bin/bash
# A chain of Slurm jobs: each resumes the run, and requeues itself if it ran out of time.
#
#   sbatch [Slurm's options] tools/job.slurm PROBLEM.yaml [options of dispatch run]
#
# DISPATCH names the program. The options of sbatch override the requests below.
#SBATCH --job-name=dispatch
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH --cpus-per-task=8
#SBATCH --time=04:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
# A warning five minutes ahead, for sites where Slurm does not set SLURM_JOB_END_TIME.
#SBATCH --signal=USR1@300

readonly resumable=75
export SRUN_CPUS_PER_TASK="${SLURM_CPUS_PER_TASK:-1}"

srun "${DISPATCH:-build/dispatch}" run "$@" --restart auto
status=$?
if ((status == resumable)); then
  exec scontrol requeue "$SLURM_JOB_ID"
fi
exit "$status"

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

# As srun --wait: ends the ranks that outlive a killed one. --kill-on-bad-exit would also kill
# those that are about to leave with status 75.
export SLURM_WAIT="${SLURM_WAIT:-30}"

# As srun --mpi, where the site connects no tasks by default. MPICH needs SLURM_MPI_TYPE=pmi2.
if [[ $(srun --mpi=list 2>&1) == *pmix* && $(scontrol show config) =~ MpiDefault\ *=\ *(none|\(null\)) ]]; then
  export SLURM_MPI_TYPE="${SLURM_MPI_TYPE:-pmix}"
fi

device=()
if ((${SLURM_GPUS_ON_NODE:-0} > 0)); then
  # As srun --gpu-bind: ranks that cannot see each other's GPU cannot copy between them.
  export SLURM_GPU_BIND="${SLURM_GPU_BIND:-none}"
  # A GPU that cannot be used must end the job, not leave it crawling on the CPU.
  [[ " $*" == *" --device"* ]] || device=(--device gpu)
fi

srun "${DISPATCH:-build/dispatch}" run "$@" "${device[@]}" --restart auto
status=$?
if ((status == resumable)); then
  exec scontrol requeue "$SLURM_JOB_ID"
fi
exit "$status"

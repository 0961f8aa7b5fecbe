#!/usr/bin/env bash
# Strong and weak scaling on 1 to 8 GPUs, with one rank a GPU.
# This file has not been run under Slurm. Add your account, partition and modules, build
# PoissonGravityMPI, and submit from the repository's root: sbatch examples/scaling.sbatch
#SBATCH --job-name=poisson-gravity-scaling
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-task=1
#SBATCH --cpus-per-task=8
#SBATCH --time=00:30:00
set -euo pipefail

# Uncomment to fail where NCCL cannot be used, instead of sending through MPI.
# export POISSON_GRAVITY_NCCL=1

# Some versions of srun do not inherit --cpus-per-task.
scripts/scaling --ranks 1 2 4 8 --output "scaling-$SLURM_JOB_ID" \
    --launcher "srun --gpus-per-task=1 --cpus-per-task=$SLURM_CPUS_PER_TASK --kill-on-bad-exit"

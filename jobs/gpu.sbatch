#!/bin/bash
#SBATCH --job-name=offbench-gpu
#SBATCH --output=offbench-gpu-%j.log
#SBATCH --ntasks=1
#SBATCH --cpus-per-task=4
#SBATCH --gres=gpu:1
#SBATCH --time=00:15:00
#
# Runs offbench on a GPU, without Python. After `make offload`, from the project's root:
#     sbatch jobs/gpu.sbatch                             every variant of crunch
#     sbatch -p gpu jobs/gpu.sbatch heat --size 8192     any arguments of `offbench run`
# The records go to results/gpu-JOB.jsonl. Load your site's modules before sbatch, or here.
set -euo pipefail
export LC_ALL=C
offbench=${OFFBENCH:-${OFFBENCH_BUILD:-build}/offload/offbench}
results=${RESULTS:-results}

if [ -z "${SLURM_JOB_GPUS:-}" ]; then
    echo "Slurm gave this job no GPU of its own, and a shared one gives wrong timings." >&2
    exit 3
fi
[ $# -gt 0 ] || set -- crunch --variant all --size 1e4:4e4:1e4
mkdir -p "$results"
"$offbench" info
"$offbench" run "$@" --out "$results/gpu-$SLURM_JOB_ID.jsonl"

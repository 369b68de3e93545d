#!/bin/bash
#SBATCH --job-name=offbench-gprof
#SBATCH --output=offbench-gprof-%j.log
#SBATCH --ntasks=1
#SBATCH --time=00:30:00
#
# Profiles sequential crunch with gprof, without Python. After `make gprof`, from the project's root:
#     sbatch jobs/gprof.sbatch                N = 10000, 20000, ... 100000
#     sbatch jobs/gprof.sbatch 5000 10000     other sizes
# The profiles go to results/gprof-JOB/, and `offlab gprof results/gprof-JOB` plots them. A matrix too
# large for the job's memory is made in panels.
set -euo pipefail
export LC_ALL=C
offbench=$(realpath -e "${OFFBENCH:-${OFFBENCH_BUILD:-build}/gprof/offbench}")
folder=${RESULTS:-results}/gprof-$SLURM_JOB_ID

[ $# -gt 0 ] || set -- {1..10}0000
mkdir -p "$folder"
cd "$folder" # gmon.out is written to the current folder, so each job has its own
unset GMON_OUT_PREFIX
for size in "$@"; do
    "$offbench" run crunch --variant reference --size "$size" --repeats 1 --out records.jsonl
    gprof --brief "$offbench" gmon.out >"gprof-$size.txt"
    mv gmon.out "gmon-$size.out"
done

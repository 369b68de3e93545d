#!/bin/bash
#SBATCH --job-name=offbench-likwid
#SBATCH --output=offbench-likwid-%j.log
#SBATCH --ntasks=1
#SBATCH --exclusive
#SBATCH --time=00:15:00
#
# Counts the flops and memory traffic of sequential crunch with likwid, without Python. It takes a
# whole node, because memory counters see every job on the socket. After `module load likwid` and
# `make likwid`, from the project's root:
#     sbatch jobs/likwid.sbatch           N = 10000
#     sbatch jobs/likwid.sbatch 20000     another size; likwid-million.sbatch has time for N = 10^6
# likwid's tables go to results/likwid-JOB/, and `offlab likwid --import` reads them.
set -euo pipefail
export LC_ALL=C
offbench=$(realpath -e "${OFFBENCH:-${OFFBENCH_BUILD:-build}/likwid/offbench}")
folder=${RESULTS:-results}/likwid-$SLURM_JOB_ID
size=${1:-10000}

mkdir -p "$folder"
cd "$folder"
ln -sf "$offbench" offbench # likwid splits a path at its spaces
trap 'rm -f offbench' EXIT

# Memory traffic is one group on most CPUs, and two on Zen3 and Zen4.
offered=$(likwid-perfctr -a | awk '{print $1}')
groups=(FLOPS_DP)
for choice in "MEM" "MEM1 MEM2" "MEMREAD MEMWRITE"; do
    read -ra memory <<<"$choice"
    if grep -qx "${memory[0]}" <<<"$offered"; then
        groups+=("${memory[@]}")
        break
    fi
done
[ ${#groups[@]} -gt 1 ] || echo "likwid has no memory group for this CPU; counting only flops." >&2

run=(./offbench run crunch --variant reference --force --json)

PILOT=10000
pilot_microseconds() {
    local started=${EPOCHREALTIME/./}
    "${run[@]}" --repeats "$1" --size $PILOT --panel-rows 1000 >/dev/null || return
    echo $((${EPOCHREALTIME/./} - started))
}

# The work grows as N^2, so a small pilot tells at once whether the job would run out of time.
if awk "BEGIN { exit !(ARGV[1] + 0 > 2 * $PILOT) }" "$size"; then
    # The difference leaves out start-up and the check, which do not grow so.
    once=$(pilot_microseconds 1)
    five_times=$(pilot_microseconds 5)
    runs=$((2 * ${#groups[@]})) # a warm-up and a timed one for each group
    needed=$(awk -v microseconds=$((runs * (five_times - once) / 4)) \
        "BEGIN { print int(microseconds * (ARGV[1] / $PILOT) ^ 2 / 60e6) + 1 }" "$size")
    # As [DAYS-][HOURS:]MINUTES:SECONDS, or a word where there is no limit.
    left=$(squeue --noheader --jobs "$SLURM_JOB_ID" --format %L | awk -F '[-:]' \
        'NF > 1 { print $(NF - 1) + 60 * (NF > 2 ? $(NF - 2) : 0) + 1440 * (NF > 3 ? $1 : 0) }') || true
    if [ -n "$left" ] && [ "$needed" -gt "$left" ]; then
        echo "N = $size needs about $needed minutes here, and this job has $left." \
            "Submit it again with --time=$((needed * 3 / 2 + 1))." >&2
        exit 3
    fi
fi

for group in "${groups[@]}"; do
    # N:0 is the first core that the job owns, which need not be core 0.
    if ! likwid-perfctr -m -C N:0 -g "$group" "${run[@]}" --repeats 1 --size "$size" \
        >"$group.part" 2>&1; then
        cat "$group.part" >&2
        rm "$group.part"
        echo "$group is unavailable, for the reason above. If access to the counters was denied, ask" \
            "the administrator for likwid's access daemon, or for perf_event_paranoid at 0." >&2
        exit 3
    fi
    mv "$group.part" "$group.txt"
done

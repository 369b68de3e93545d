"""Runs a program under Nsight Compute, and reads each kernel's counters."""

import csv
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import IO

from offlab.records.kernels import Access, KernelCounters

OUTPUT = "nsight.csv"
FLOPS = {"f64": "d", "f32": "f"}
BUSY = {
    "issue": "sm__issue_active",
    "f64": "sm__pipe_fp64_cycles_active",
    "tensor": "sm__pipe_tensor_cycles_active",
    "L1": "l1tex__data_pipe_lsu_wavefronts",
    "L2": "lts__t_sectors",
}
OF_PEAK = ".avg.pct_of_peak_sustained_elapsed"
ACCESS = {
    "sectors": "l1tex__t_sectors_pipe_lsu_mem_global_op_{}.sum",
    "requests": "l1tex__t_requests_pipe_lsu_mem_global_op_{}.sum",
    "local_sectors": "l1tex__t_sectors_pipe_lsu_mem_local_op_{}.sum",
    "wavefronts": "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_{}.sum",
    "conflicts": "l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_{}.sum",
}
USED = "smsp__sass_average_data_bytes_per_sector_mem_global_op_{}.pct"
INSTRUCTIONS = "smsp__sass_thread_inst_executed_op_{}_pred_on.sum"
STALL = r"smsp__average_warps_issue_stalled_(\w+)_per_issue_active.ratio"
TIME, DRAM = "gpu__time_duration.sum", ("dram__bytes_read.sum", "dram__bytes_write.sum")
OCCUPANCY = "sm__warps_active.avg.pct_of_peak_sustained_active"
LANES = "smsp__thread_inst_executed_per_inst_executed.ratio"
METRICS = [
    *(TIME, *DRAM, OCCUPANCY, LANES, f"regex:{STALL}".replace(r"(\w+)", ".*")),
    *(unit + OF_PEAK for unit in BUSY.values()),
    *(name.format(way) for name in (*ACCESS.values(), USED) for way in ("ld", "st")),
    *(INSTRUCTIONS.format(size + op) for size in FLOPS.values() for op in ("add", "mul", "fma")),
]


class CountersDeniedError(Exception):
    """Its message says why, and what to do."""


def find_ncu() -> str:
    folders = [os.environ.get("PATH", ""), f"{os.environ.get('CUDA_HOME', '/usr/local/cuda')}/bin"]
    if not (ncu := shutil.which("ncu", path=os.pathsep.join(folders))):
        raise CountersDeniedError("Nsight Compute (ncu) is not on PATH; load a CUDA module.")
    return ncu


def run(
    command: Sequence[object],
    kernels: Iterable[str],
    folder: Path,
    stdin: int | IO[bytes] = subprocess.DEVNULL,
) -> None:
    """Counts the first two launches of each kernel. The card's clocks and caches are left alone."""
    options = {
        "--kernel-id": f"::regex:^({'|'.join(map(re.escape, kernels))})$:^[12]$",
        "--kernel-name-base": "mangled",
        "--print-kernel-base": "mangled",
        "--target-processes": "all",
        "--clock-control": "none",
        "--cache-control": "none",
        "--metrics": ",".join(METRICS),
        "--print-units": "base",
        "--page": "raw",
        "--log-file": str(folder / OUTPUT).replace("%", "%%"),
    }
    arguments = [
        find_ncu(),
        "--csv",
        *(word for pair in options.items() for word in pair),
        *command,
    ]
    print("Counting with Nsight Compute, which replays each kernel slowly", file=sys.stderr)
    with (folder / "nsight-program.txt").open("wb") as output:
        subprocess.run(
            list(map(str, arguments)), stdin=stdin, stdout=output, stderr=output,
            check=False,
        )  # fmt: skip


def _numbers(row: dict[str, str]) -> dict[str, float]:
    """Without what this card cannot count. The locale may have grouped the digits."""
    plain = {name: (text or "").replace(",", "") for name, text in row.items() if name}
    return {name: float(text) for name, text in plain.items() if re.fullmatch(r"\d+\.?\d*", text)}


def _access(values: dict[str, float], way: str) -> Access:
    counts = {name: values.get(metric.format(way), 0) for name, metric in ACCESS.items()}
    used = values.get(USED.format(way))
    return Access(**counts, used_share=used / 100 if used else None)


def _flops(values: dict[str, float], size: str) -> float:
    weights = {"add": 1, "mul": 1, "fma": 2}
    return sum(values.get(INSTRUCTIONS.format(size + op), 0) * n for op, n in weights.items())


def _counters(values: dict[str, float]) -> KernelCounters:
    waits = {m[1]: value for name, value in values.items() if (m := re.fullmatch(STALL, name))}
    every = sum(waits.values()) or 1
    busy = {unit: values.get(metric + OF_PEAK) for unit, metric in BUSY.items()}
    return KernelCounters(
        seconds=values[TIME] * 1e-9,
        bytes=sum(values.get(name, 0) for name in DRAM),
        flops={name: count for name, size in FLOPS.items() if (count := _flops(values, size))},
        loads=_access(values, "ld"),
        stores=_access(values, "st"),
        occupancy=values[OCCUPANCY] / 100 if OCCUPANCY in values else None,
        active_lanes=values.get(LANES),
        busy={unit: round(share / 100, 4) for unit, share in busy.items() if share is not None},
        stalls={why: round(w / every, 4) for why, w in waits.items() if w >= 0.01 * every},
    )


def _denial(lines: list[str]) -> str:
    said = " ".join(
        line.rpartition("== ")[2] for line in lines if re.match(r"==(ERROR|WARNING== No )", line)
    )
    if "ERR_NVGPUCTRPERM" in said:
        return (
            "This user may not read the GPU's counters (ERR_NVGPUCTRPERM). Ask the administrator "
            "to load the driver with NVreg_RestrictProfilingToAdminUsers=0."
        )
    return f"Nsight Compute counted nothing, and said: “{said[:300] or 'nothing'}”."


def read(folder: Path) -> dict[str, KernelCounters]:
    """By the kernel's name, of its last counted launch: the first may meet cold caches."""
    path = folder / OUTPUT
    lines = path.read_text(errors="replace").splitlines() if path.exists() else []
    rows = csv.DictReader(line for line in lines if line.startswith('"'))
    measured = ((row.get("Kernel Name"), _numbers(row)) for row in rows)
    found = {name: _counters(values) for name, values in measured if name and values.get(TIME)}
    if not found:
        raise CountersDeniedError(_denial(lines))
    return found

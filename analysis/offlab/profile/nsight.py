"""The command that runs a program under Nsight Compute, and each kernel's counters from that."""

import csv
import os
import re
import shutil
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from offlab.records.kernels import Access, Atomics, KernelCounters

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
TIME, DRAM = "gpu__time_duration.sum", "dram__bytes.sum"
STORED_DRAM = "dram__bytes_read.sum", "dram__bytes_write.sum"  # in a release's logs
OCCUPANCY = "sm__warps_active.avg.pct_of_peak_sustained_active"
LANES = "smsp__thread_inst_executed_per_inst_executed.ratio"
ATOMIC_REQUESTS = tuple(ACCESS["requests"].format(way) for way in ("atom", "red"))
ATOMIC_CYCLES = tuple(
    f"lts__d_atomic_input_cycles_active.{slices}.pct_of_peak_sustained_elapsed"
    for slices in ("max", "avg")
)
SHAPE = {
    "teams": "launch__grid_size",
    "threads": "launch__block_size",
    "registers": "launch__registers_per_thread",
    "static_bytes": "launch__shared_mem_per_block_static",
    "dynamic_bytes": "launch__shared_mem_per_block_dynamic",
    "occupancy": "sm__maximum_warps_per_active_cycle_pct",
}
METRICS = [
    *(TIME, DRAM, OCCUPANCY, LANES, f"regex:{STALL}".replace(r"(\w+)", ".*")),
    *(*ATOMIC_REQUESTS, *ATOMIC_CYCLES, *SHAPE.values()),
    *(unit + OF_PEAK for unit in BUSY.values()),
    *(name.format(way) for name in (*ACCESS.values(), USED) for way in ("ld", "st")),
    *(INSTRUCTIONS.format(size + op) for size in FLOPS.values() for op in ("add", "mul", "fma")),
]


class Launch(NamedTuple):
    counters: KernelCounters
    shape: dict[str, float]  # by the keys of SHAPE


class CountersDeniedError(Exception):
    """Its message says why, and what to do."""


def find_ncu() -> str:
    folders = [os.environ.get("PATH", ""), f"{os.environ.get('CUDA_HOME', '/usr/local/cuda')}/bin"]
    if not (ncu := shutil.which("ncu", path=os.pathsep.join(folders))):
        raise CountersDeniedError("Nsight Compute (ncu) is not on PATH; load a CUDA module.")
    return ncu


def prefix(kernels: Iterable[str], folder: Path) -> list[str]:
    """Counts these kernels, or else all. The card's clocks and caches are left alone.

    Our library, in the program, says which of their launches to count.
    """
    options = {
        "--kernel-name": f"regex:^({'|'.join(map(re.escape, kernels)) or '.*'})$",
        "--profile-from-start": "off",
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
    return [find_ncu(), "--csv", *(word for pair in options.items() for word in pair)]


def _numbers(row: dict[str, str]) -> dict[str, float]:
    """Without what this card cannot count. They are written as the user's locale has it.

    A ratio always has two decimals, which shows the locale's point; all other marks group digits.
    """
    point = "," if re.search(r",\d\d$", row.get(LANES) or "") else "."
    written = (pair for pair in row.items() if pair[0] and re.match(r"\d", pair[1] or ""))
    plain = {name: re.sub(rf"[^\w{point}]", "", text).replace(point, ".") for name, text in written}
    return {name: float(text) for name, text in plain.items() if re.fullmatch(r"\d+\.?\d*", text)}


def _total(values: dict[str, float], names: Iterable[str]) -> float | None:
    parts = [values.get(name) for name in names]
    return None if None in parts else sum(filter(None, parts))


def _access(values: dict[str, float], way: str) -> Access:
    counts = {name: values.get(metric.format(way)) for name, metric in ACCESS.items()}
    used = values.get(USED.format(way))
    return Access(**counts, used_share=used / 100 if used else None)


def _atomics(values: dict[str, float]) -> Atomics | None:
    requests = _total(values, ATOMIC_REQUESTS)
    if requests is None or _total(values, ATOMIC_CYCLES) is None:
        return None
    return Atomics(requests, *(values[name] / 100 for name in ATOMIC_CYCLES))


def _flops(values: dict[str, float], size: str) -> float:
    weights = {"add": 1, "mul": 1, "fma": 2}
    return sum(values.get(INSTRUCTIONS.format(size + op), 0) * n for op, n in weights.items())


def _counters(values: dict[str, float]) -> KernelCounters:
    waits = {m[1]: value for name, value in values.items() if (m := re.fullmatch(STALL, name))}
    every = sum(waits.values()) or 1
    busy = {unit: values.get(metric + OF_PEAK) for unit, metric in BUSY.items()}
    return KernelCounters(
        seconds=values[TIME] * 1e-9,
        bytes=values.get(DRAM, _total(values, STORED_DRAM)),
        flops={name: count for name, size in FLOPS.items() if (count := _flops(values, size))},
        loads=_access(values, "ld"),
        stores=_access(values, "st"),
        atomics=_atomics(values),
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


def read(folder: Path) -> dict[str, list[Launch]]:
    """The counted launches of each kernel, by its name."""
    path = folder / OUTPUT
    lines = path.read_text(errors="replace").splitlines() if path.exists() else []
    found = defaultdict(list)
    for row in csv.DictReader(line for line in lines if line.startswith('"')):
        values = _numbers(row)
        if row.get("Kernel Name") and values.get(TIME):
            shape = {name: values[metric] for name, metric in SHAPE.items() if metric in values}
            found[row["Kernel Name"]].append(Launch(_counters(values), shape))
    if not found:
        raise CountersDeniedError(_denial(lines))
    return dict(found)


def typical(launches: list[Launch]) -> Launch:
    """Of those that are about the longest, the last, since the first may meet cold caches."""
    longest = max(launch.counters.seconds for launch in launches)
    return [launch for launch in launches if launch.counters.seconds > longest / 2][-1]

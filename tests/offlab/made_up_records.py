"""Records with round numbers, for the tests of the analysis commands."""

import json
import random

from offlab.records import parse
from offlab.report import results

GPU = {
    "kind": "gpu",
    "name": "Test GPU",
    "units": 100,
    "threads": None,
    "cache_bytes": 50e6,
}
CORE = {
    "kind": "host",
    "name": "Test CPU",
    "units": 8,
    "threads": 1,
    "cache_bytes": 30e6,
}
CPU = {**CORE, "threads": 8}
GPU_CEILINGS = {
    "memory": 3e12, "f64": 30e12, "f32": 60e12, "i32": 15e12,
    "matrix_f64": 60e12, "matrix_i8": 1000e12, "upload": 50e9, "launch": 10e-6,
}  # fmt: skip


def run(workload="saxpy", variant="tuned", device=GPU, params=None, **fields):
    seconds = fields.get("seconds", 1e-3)
    working_set = fields.get("working_set_bytes", 2e9)
    return {
        "schema": 1, "workload": workload, "variant": variant, "data": "resident",
        "params": {"size": 1000, "steps": 1, "block": 256, **(params or {})},
        "status": "pass", "device": device, "precision": "f32", "matrix_units": False,
        "flops": 0.45e9, "bytes": 2.7e9, "items": 1e6, "item": "element", "facts": {},
        "working_set_bytes": working_set, "fits_in_cache": working_set <= device["cache_bytes"],
        "seconds": seconds, "samples": [seconds] * 3, "spread": 0.0, "functions": None,
        **fields,
    }  # fmt: skip


def ceiling(name, value, device=GPU, **fields):
    unit = {"memory": "B/s", "upload": "B/s", "launch": "s"}.get(name, "flop/s")
    measured = {"name": name, "value": value, "unit": unit}
    return run("ceilings", name, device, ceiling=measured, **fields)


def gpu_ceilings(device=GPU):
    return [ceiling(name, value, device) for name, value in GPU_CEILINGS.items()]


def crunch(variant, starts, device=GPU, size=40000, **fields):
    """`starts` are those of function_a … function_d, in microseconds."""
    tasks = (
        ("a", "uv", "s", 8),
        ("b", "uv", "x", 4),
        ("c", "Ax", "y", 4500),
        ("d", "sxy", "z", 3),
    )
    functions = [
        {
            "name": f"function_{letter}", "reads": list(reads), "writes": list(writes),
            "start": start / 1e6, "end": (start + length) / 1e6, "seconds": length / 1e6,
            "flops": 2 * size ** (1 + (letter == "c")),
            "bytes": 8 * size**2 if letter == "c" else 24 * size,
        }
        for (letter, reads, writes, length), start in zip(tasks, starts, strict=True)
    ]  # fmt: skip
    fields = {
        "seconds": functions[-1]["end"],
        "working_set_bytes": 8 * size**2,
        **fields,
    }
    work = {key: sum(function[key] for function in functions) for key in ("flops", "bytes")}
    return run("crunch", variant, device, {"size": size}, functions=functions, precision="f64",
               **work, **fields)  # fmt: skip


def crowd(seed):
    """Some thirty variants, many of them at one intensity and close to the roof."""
    rng = random.Random(seed)
    intensities = {"crunch": 0.25, "saxpy": 1 / 6, "particles": 0.25, "heat": 0.4, "nbody": 2e4,
                   "fractal": 400, "matmul": 680, "sort": 0}  # fmt: skip
    records = []
    for workload, intensity in intensities.items():
        for variant in ("naive", "blocked", "registers", "tuned"):
            seconds = 3e9 * max(1 / 3e12, intensity / 60e12) / rng.choice((0.1, 0.7, 0.95, 0.96))
            samples = [seconds * factor for factor in (0.97, 1, 1.05)]
            records.append(run(workload, variant, flops=3e9 * intensity, bytes=3e9,
                               seconds=seconds, samples=samples))  # fmt: skip
    return records


def write(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return str(path)


def typed(fields):
    return parse(json.dumps(fields))


def points(stored):
    return results.of_folders([list(map(typed, stored))]).points

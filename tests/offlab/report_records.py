"""Records of imaginary machines that follow a simple law, so that each finding is known."""

import itertools
import json
import re

from offlab.records import parse

HUNG = "the variant hung or outlasted the limit of 30.0 min, and was stopped"
CPU_NAME = "Imaginary(R) CPU 9"
BUILD = {
    "version": "0.1.0",
    "commit": "0123abc",
    "compiler": "clang 19.1.7",
    "flags": "-O3 -fopenmp -fopenmp-targets=nvptx64-nvidia-cuda -foffload-lto",
}
LAUNCH, LINK, ITEM_BYTES = 10e-6, 50e9, 12
RATES = {"gpu": 200e9, "host": 8e9, "reference": 1e9}  # items a second
SLOWNESS_OF_BLOCK = {32: 4, 64: 2, 128: 1.01, 256: 1, 512: 1.25}


def device(on, card, threads):
    if on == "gpu":
        sizes = {"memory_bytes": 80e9, "cache_bytes": 50e6}
        return {"kind": "gpu", "name": card, "units": 100, "threads": None, **sizes}
    sizes = {"memory_bytes": 128e9, "cache_bytes": 30e6}
    return {"kind": "host", "name": CPU_NAME, "units": 8, "threads": threads, **sizes}


def run(workload="stream", variant="tuned", on="gpu", card="Card A", data="resident", size=2**24,
        steps=1, block=256, options=(), slowness=1.0, spread=0.004, **fields):  # fmt: skip
    on = "host" if variant == "reference" else on
    items, trips = size * steps, (steps if data == "copy" else 1) * (on == "gpu")
    rate = RATES["reference" if variant == "reference" else on]
    seconds = fields.pop("seconds", slowness * (items / rate + LAUNCH * steps * (on == "gpu")))
    up, down = 8 * size * trips, 4 * size * trips
    phases = {"allocate": 20e-6 * trips, "upload": up / LINK, "compute": seconds,
              "download": down / LINK, "free": 0.0, "produce": 0.0}  # fmt: skip
    where = device(on, card, 1 if variant == "reference" else 8)
    return {
        "schema": 1, "workload": workload, "variant": variant,
        "params": {"size": size, "steps": steps, "block": block, "seed": 1, "threads": 0,
                   **dict(options)},
        "data": data, "memory": "pinned", "pinned": on == "gpu", "status": "pass", "reason": None,
        "device": where, "host": {"cpu": CPU_NAME, "gpu": card if on == "gpu" else None},
        "standard": True, "matrix_units": False, "flops": 2 * items, "bytes": ITEM_BYTES * items,
        "items": items, "item": "element", "precision": "f32", "working_set_bytes": 8 * size,
        "fits_in_cache": 8 * size <= where["cache_bytes"], "upload_bytes": up,
        "download_bytes": down, "facts": {},
        "team": {"threads": block, "teams": 1000, "fixed": False, "source": "kernel"},
        "check": {"method": "every element", "compared": size, "elements": size, "steps": steps,
                  "max_error": 0.0, "max_share_of_bound": 0.0},
        "build": BUILD, "date": "2025-01-01T00:00:00Z", "seconds": seconds,
        "samples": [seconds * (1 + spread * (k - 4) / 4) for k in range(9)], "warmups": 2,
        "spread": spread, "steady": True, "phases": phases, "total_seconds": sum(phases.values()),
        "rates": {"flops_per_second": 2 * items / seconds,
                  "bytes_per_second": ITEM_BYTES * items / seconds,
                  "items_per_second": items / seconds},
        "functions": None, **fields,
    }  # fmt: skip


def without_a_time(record, status, reason="a reason"):
    timed = ("seconds", "samples", "spread", "steady", "phases", "total_seconds", "rates")
    return {**record, **dict.fromkeys(timed), "status": status, "reason": reason}


def named(record, node="node0", card=0, digest="a1", second=0):
    """With the fields that tell its card and its program."""
    uuid = f"GPU-{node}-{card}" if record["device"]["kind"] == "gpu" else None
    return record | {
        "host": record["host"] | {"name": node},
        "device": record["device"] | {"uuid": uuid},
        "build": record["build"] | {"digest": digest},
        "date": f"2025-06-01T00:{second // 60:02}:{second % 60:02}Z",
    }


def ceilings(card="Card A", on="gpu"):
    values = {"memory": 3e12, "f32": 60e12} if on == "gpu" else {"memory": 120e9, "f32": 1e12}
    units = {"memory": "B/s", "f32": "flop/s"}
    return [
        run("ceilings", name, on, card, ceiling={"name": name, "value": value, "unit": units[name]})
        for name, value in values.items()
    ]


def size_sweep(card="Card A", **same):
    ways = ({}, {"data": "copy"}, {"on": "host"}, {"variant": "reference"})
    return [run(card=card, size=4**k, **way, **same) for k in range(4, 15) for way in ways]


def block_sweep(slowness=1.0, **same):
    return [run(block=b, slowness=slowness * s, **same) for b, s in SLOWNESS_OF_BLOCK.items()]


def tiles(card="Card A"):
    found = []
    for write, read, pad in itertools.product(("row", "col"), ("row", "col"), (0, 1)):
        degrees = [32 if way == "col" and not pad else 1 for way in (write, read)]
        facts = dict(zip(("write_conflict_degree", "read_conflict_degree"), degrees, strict=True))
        options = {"write": write, "read": read, "pad": pad}
        seconds = 1e-3 * sum(degrees) / 2
        found.append(run("tiles", card=card, options=options, facts=facts, seconds=seconds))
    return found


def task_graph(variant, card="Card A"):
    """`long` takes 90% of the time. As tasks, `short` runs beside it."""
    start = 0 if variant == "tasks" else 1e-4
    cost = {"flops": 1e6, "bytes": 1e8, "reads": ["u"]}
    functions = [
        {"name": "short", "start": 0, "end": 1e-4, "seconds": 1e-4, "writes": ["s"], **cost},
        {"name": "long", "start": start, "end": start + 9e-4, "seconds": 9e-4, "writes": ["x"],
         **cost},
    ]  # fmt: skip
    return run("graph", variant, card=card, functions=functions, seconds=start + 9e-4)


def peer(row="stream", ratio=1.25, card="Card A", size=2**26, **changes):
    ours = run(row.split()[0].strip(","), card=card, size=size)
    ours["peer"] = {
        "row": row, "name": "Rival", "form": "compiled", "seconds": ours["seconds"] * ratio,
        "samples": [ours["seconds"] * ratio], "agrees": True, "ratio": ratio, "goal": 1.0,
        "standard": {"variant": "naive", "seconds": 2 * ours["seconds"], "ratio": ratio / 2},
        "ceiling": {"name": "memory", "value": 3e12, "unit": "B/s", "share": 0.78},
        "odd": {"size": size - 1, "kept": 0.97}, **changes,
    }  # fmt: skip
    return ours


def everything(card="Card A"):
    return [
        *ceilings(card), *size_sweep(card), *block_sweep(card=card),
        run(variant="naive", card=card, slowness=3), *tiles(card),
        task_graph("tuned", card), task_graph("tasks", card), peer(card=card),
    ]  # fmt: skip


def numbers(text):
    """What a sentence says, whatever its words."""
    return [float(each.replace(",", "")) for each in re.findall(r"(?<![\w.])\d[\d,]*\.?\d*", text)]


def typed(records):
    return [parse(json.dumps(record)) for record in records]


def write(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w") as file:
        file.writelines(json.dumps(record, separators=(",", ":")) + "\n" for record in records)
    return path


def write_many(path, count):
    """Distinct points. Changing the size in the text is far quicker than making each record."""
    ways = itertools.product(("Card A", "Card B"), ("resident", "copy"))
    lines = [json.dumps(r) for card, data in ways for r in block_sweep(card=card, data=data)]
    with path.open("w") as file:
        for index in range(count):
            size, way = divmod(index, len(lines))
            print(lines[way].replace(f'"size": {2**24}', f'"size": {size + 1}'), file=file)
    return path

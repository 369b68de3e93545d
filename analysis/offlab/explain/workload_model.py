"""A workload's costs at one size: from its formulas, and as offbench's variants declare them."""

import argparse
from typing import Any

from offlab import program
from offlab.errors import UsageError
from offlab.explain import terminal
from offlab.explain.formulas import MODELS, TYPE_BYTES, Cost, Model, text, value
from offlab.records import Record

MODEL_ONLY = ("tile",)  # options that offbench does not have


def dry_run(args: argparse.Namespace, options: dict[str, str]) -> list[Record]:
    """Each variant's record; none where there is no offbench to ask."""
    offbench = program.locate("host") if args.program == "host" else program.find(args.program)
    if not offbench:
        return []
    asked = {name: setting for name, setting in options.items() if name not in MODEL_ONLY}
    asked |= {"steps": args.steps} | ({"size": args.size} if args.size else {})
    flags = [f for name, setting in asked.items() for f in (f"--{name}", setting)]
    runs = offbench.call("run", args.workload, "--variant", "all", "--dry-run", *flags)
    if len({run["variant"] for run in runs}) < len(runs):
        raise UsageError("--set takes one value for an option, not a list or a range")
    return runs


def typed_option(name: str, setting: str) -> Any:
    if name == "type":
        if setting not in TYPE_BYTES:
            raise UsageError(f"type: {setting!r} is not one of {', '.join(TYPE_BYTES)}")
        return setting
    try:
        return terminal.count(setting)
    except argparse.ArgumentTypeError as error:
        raise UsageError(f"{name}: {error}") from None


def built_in(workload: str, options: dict[str, str], *, checked: bool) -> Model:
    """`checked` says that offbench has accepted the options that do not enter the formulas."""
    build, defaults = MODELS[workload]
    for name in options:
        if name not in defaults and (name in MODEL_ONLY or not checked):
            raise UsageError(f"the model of {workload} has no option {name!r}")
    chosen = {name: typed_option(name, options[name]) for name in defaults if name in options}
    return build(defaults | chosen)


def part_at(cost: Cost, size: int, steps: int) -> Record:
    amounts = ("accesses", "flops", "bytes", "team_bytes")
    return {
        "name": cost.name,
        **{key: steps * value(getattr(cost, key), size) for key in amounts},
        "intensity": value(cost.intensity, size),
        "formulas": {key: text(getattr(cost, key)) for key in (*amounts, "intensity", "limit")},
    }


def evaluate(args: argparse.Namespace, options: dict[str, str]) -> Record:
    runs = dry_run(args, options)
    if not runs and args.workload not in MODELS:
        raise UsageError(
            f"no formulas for {args.workload!r}, and no offbench to ask; known: {', '.join(MODELS)}"
        )
    if not runs and not args.size:
        raise UsageError("give --size; there is no offbench here to ask for the default")
    size = args.size or runs[0]["params"]["size"]
    found = {"workload": args.workload, "size": size, "steps": args.steps}
    variants = [{"name": r["variant"], "flops": r["flops"], "bytes": r["bytes"]} for r in runs]
    if args.workload not in MODELS:
        if args.element_bytes:
            raise UsageError(f"--element-bytes needs formulas, and {args.workload} has none")
        matrix_units = any(run["matrix_units"] for run in runs)
        kind = {"precision": runs[0]["precision"], "matrix_units": matrix_units}
        return found | kind | {"parts": [], "notes": None, "variants": variants}
    model = built_in(args.workload, options, checked=bool(runs))
    costs = model.costs
    if args.element_bytes:
        costs, variants = (
            [cost.with_element_bytes(args.element_bytes) for cost in costs],
            [],
        )
    kind = {"precision": model.precision, "matrix_units": args.workload == "matmul"}
    parts = [part_at(cost, size, args.steps) for cost in costs]
    return found | kind | {"parts": parts, "notes": model.notes, "variants": variants}

"""A site's profile: how to ask its scheduler for a GPU or for CPUs. See docs/guide/clusters.md."""

import re
from dataclasses import dataclass

from offlab.errors import UsageError, warn
from offlab.run.clusters.schedulers import SCHEDULERS, Scheduler
from offlab.run.studies import shipped, toml_table
from offlab.run.studies.toml_table import Table, as_list

PARTS = ("gpu", "host")
DEFAULT_TASKS = 8
MOST_TASKS = 1000  # Slurm's default limit on an array's indices


@dataclass(frozen=True)
class Part:
    """How to ask for one kind of node."""

    name: str
    request: list[str]
    modules: list[str]
    max_tasks: int
    whole_node: bool
    shared_gpu: bool
    devices_per_node: int  # GPUs; or for the host, the ranks that share its cores


@dataclass(frozen=True)
class Site:
    name: str
    note: str
    scheduler: str
    account: str
    parts: dict[str, Part]
    mpi: str  # for srun's --mpi; empty for the site's default


def load(name: str, account: str | None = None, max_tasks: int | None = None) -> Site:
    """`name` is a shipped site's, or a path. The other arguments override the file."""
    path = shipped.find("sites", name)
    top = toml_table.read(
        path, ["note", "scheduler", "account", "needs_account", "modules", "mpi", *PARTS]
    )
    scheduler = top.choice("scheduler", top.get("scheduler", str, "slurm"), SCHEDULERS)
    parts = {
        part: _part(top, part, SCHEDULERS[scheduler], max_tasks)
        for part in PARTS
        if part in top.entries
    }
    if not parts:
        raise UsageError(f"{path}: a site needs a [gpu] table, a [host] table or both")
    mpi = top.get("mpi", str, "")
    if not re.fullmatch(r"\w*", mpi):
        raise top.error("mpi", f"{mpi!r} is not one of the names that `srun --mpi=list` prints")
    return Site(path.stem, top.get("note", str, ""), scheduler, _account(top, account), parts, mpi)


def _account(top: Table, given: str | None) -> str:
    account = given or top.get("account", str, "")
    if top.get("needs_account", bool, False) and not account:
        raise UsageError(f"{top.place}: this site charges jobs to an account; give --account")
    if not re.fullmatch(r"[\w.@+-]*", account):
        raise UsageError(f"{account!r} is not an account's name: use letters, digits and _.@+-")
    return account


def _part(top: Table, name: str, scheduler: Scheduler, max_tasks: int | None) -> Part:
    table = toml_table.table_of(f"{top.place}, [{name}]", top.get(name, dict, {}))
    keys = ["request", "modules", "max_tasks", "devices_per_node"]
    table.allow_only([*keys, "shared_gpu"] if name == "gpu" else keys)
    request = _request(table, scheduler)
    tasks = table.get("max_tasks", int, DEFAULT_TASKS) if max_tasks is None else max_tasks
    if not 1 <= tasks <= MOST_TASKS:
        raise table.error("max_tasks", f"must be from 1 to {MOST_TASKS}, not {tasks}")
    shared = table.get("shared_gpu", bool, False)
    whole_node = _any(scheduler.whole_node, request)
    alone = (whole_node or _any(scheduler.own_gpu, request)) and not _any(
        scheduler.sharing, request
    )
    if name == "gpu" and not (alone or shared):
        raise table.error(
            "request",
            "tasks could share a GPU, which spoils their timings. Ask for a whole card or a whole "
            "node, or accept it with `shared_gpu = true`",
        )
    modules = _lines(top, "modules") + _lines(table, "modules")
    devices = table.positive("devices_per_node", True) if "devices_per_node" in table.entries else 1
    # One task at least does not share the card with its own kind.
    return Part(name, request, modules, 1 if shared else tasks, whole_node, shared, int(devices))


def _any(pattern: str, lines: list[str]) -> bool:
    return any(re.search(pattern, line) for line in lines)


def _request(table: Table, scheduler: Scheduler) -> list[str]:
    lines = []
    for line in _lines(table, "request"):
        if not re.match(scheduler.line, line):
            raise table.error("request", f"{line!r} is not of the form {scheduler.example!r}")
        if re.search(scheduler.reserved, line):
            raise table.error("request", f"{line!r} is for offlab to set; remove it")
        if ignored := re.search(scheduler.ignored, line):
            option = ignored[0].removeprefix(ignored[1])
            warn(f"{table.place}: request: {option!r} is left out, since offlab sets that itself")
            line = (ignored[1] + line[ignored.end() :]).strip()
        if line:
            lines.append(line)
    return lines


def _lines(table: Table, key: str) -> list[str]:
    """A line break or a last backslash would let an entry run into the script around it."""
    lines = as_list(table.entries.get(key, []))
    for line in lines:
        if not isinstance(line, str) or not line.isprintable() or line.strip().endswith("\\"):
            raise table.error(key, f"each entry must be one line of text, not {line!r}")
    return [line.strip() for line in lines]

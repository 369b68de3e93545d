"""Job arrays: writing them, and finding which of their tasks the scheduler still holds."""

import json
import math
import os
import secrets
import shlex
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import jinja2

from offlab.errors import MachineError, UsageError
from offlab.files import numbered_folder
from offlab.program import Program
from offlab.records.record import CEILINGS
from offlab.run.clusters.schedulers import SCHEDULERS, Address, Queue, this_user, with_gpus
from offlab.run.clusters.site import Part, Site
from offlab.run.studies import shipped
from offlab.run.studies.points import Batch, Point, labels
from offlab.run.studies.study_folder import StudyFolder, file_name, load_batches, save_batches

TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(shipped.JOBS / "templates"),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    keep_trailing_newline=True,
)
TEMPLATES.filters["quote"] = lambda word: shlex.quote(str(word))
WARNING = "offlab: warning: "  # begins a line of a task's log that `offlab status` repeats


@contextmanager
def submitting(study_folder: StudyFolder) -> Iterator[None]:
    """Many cluster file systems have no locks, or keep them to one node; a marker works on all."""
    marker = study_folder.path(".submitting")
    with study_folder.locked():
        try:
            marker.touch(exist_ok=False)
        except FileExistsError:
            raise UsageError(
                f"{study_folder.root}: another offlab is submitting this study; if none is, one "
                f"was killed: remove {marker}"
            ) from None
        try:
            yield
        finally:
            marker.unlink(missing_ok=True)


def next_folder(parent: Path) -> Path:
    """PARENT/1, then 2: a submission never touches the files of an earlier one."""
    place = str(parent.resolve())
    if "\\" in place or not place.isprintable():
        raise UsageError(f"{place!r}: a job's path cannot hold a backslash or a line break")
    return numbered_folder(parent)


def with_own_library(folder: Path, batch: Batch) -> Batch:
    """A node may have no compiler or sight of the cache, and the source may change meanwhile."""
    if not (batch.library and batch.library.endswith(".so")):
        return batch
    copy = folder.resolve() / f"{batch.kind}-{batch.digest}.so"
    if not copy.exists():
        shutil.copy(batch.library, copy)
    return replace(batch, library=str(copy))


def task_count(part: Part, batches: list[Batch]) -> int:
    return min(part.max_tasks, len(batches))


def write_script(script: Path, template: str, **values: object) -> None:
    text = TEMPLATES.get_template(template).render(**values)
    script.write_text(text, encoding="utf-8", errors="surrogateescape")
    if text.startswith("#!"):
        script.chmod(script.stat().st_mode | 0o100)


def require_slurm(site: Site, purpose: str) -> None:
    if site.scheduler != "slurm":
        raise UsageError(f"{site.name}: {purpose} needs Slurm, and this site has {site.scheduler}")


def write(
    folder: Path, study: str, site: Site, part: Part, program: Program, batches: list[Batch]
) -> Path:
    """Deals the batches out to the tasks of one array, and returns the file to submit."""
    count, kind, ranks = task_count(part, batches), batches[0].kind, batches[0].ranks
    stem = f"{kind}-{ranks}-ranks" if ranks else kind
    nodes = math.ceil((ranks or 1) / part.devices_per_node)
    per_node = math.ceil((ranks or 1) / nodes)
    # The queue is searched by this name, so a script that is submitted by hand is found too.
    name = f"offlab-{file_name(study)}-{stem}-{secrets.token_hex(3)}"
    templates = SCHEDULERS[site.scheduler].templates
    scripts = [folder / f"{stem}{Path(template).suffixes[0]}" for template in templates]
    for script, template in zip(scripts, templates, strict=True):
        write_script(
            script,
            template,
            name=name,
            warning=WARNING,
            kind=kind,
            account=site.account,
            part=replace(part, request=with_gpus(part.request, per_node)) if ranks else part,
            ranks=ranks,
            nodes=nodes,
            per_node=per_node,
            mpi=site.mpi,
            mpi_library=program.mpi_library.absolute(),
            program=program.path,
            folder=folder.resolve(),
            tasks=[batches[task::count] for task in range(count)],
            labels=labels(study, site.name),
            has_ceilings=any(batch.workload == CEILINGS for batch in batches),
        )
    settings = {key: os.environ.get(key) for key in SCHEDULERS[site.scheduler].queue_variables}
    save_batches(
        folder / f"{stem}.tasks", batches,
        name=name, scheduler=site.scheduler, tasks=count, user=this_user(), settings=settings,
    )  # fmt: skip
    return scripts[0]


def address_of(tasks_file: Path, script: Path, scheduler: str) -> Address:
    """As it was when the array was written, whatever this shell has set."""
    saved = json.loads(tasks_file.read_text())
    then = saved.get("settings", os.environ)  # older jobs have neither this nor the user
    settings = {key: then.get(key) for key in SCHEDULERS[scheduler].queue_variables}
    clusters = SCHEDULERS[scheduler].clusters_of(script, settings)
    return Address(scheduler, saved.get("user", this_user()), clusters, tuple(settings.items()))


def queue_at(address: Address) -> Queue:
    return SCHEDULERS[address.scheduler].queue(address)


def warnings_in_logs(study_folder: StudyFolder) -> dict[str, Path]:
    """What the tasks warned of, each with a log that has it."""
    return {
        line.removeprefix(WARNING): log
        for log in sorted(study_folder.path().glob("*/*.log"))
        for line in log.read_text(errors="replace").splitlines()
        if line.startswith(WARNING)
    }


def in_queue(study_folder: StudyFolder, queue_of: Callable[[Address], Queue]) -> dict[Point, str]:
    """The points of tasks that are "running" or "queued".

    Ask before reading the records: a task that ends in between is then never taken for lost.
    """
    states: dict[Point, str] = {}
    for path in sorted(study_folder.path().glob("*/*.tasks")):
        batches, (name, scheduler, count) = load_batches(path, "name", "scheduler", "tasks")
        script = path.resolve().with_suffix(Path(SCHEDULERS[scheduler].templates[0]).suffixes[0])
        try:
            queue = queue_of(address_of(path, script, scheduler))
        except MachineError as error:
            raise MachineError(
                f"{error}\nSo the tasks of {path} may still be queued. If you know that they are "
                "not, remove that file, which loses no records."
            ) from None
        for index, batch in enumerate(batches):
            task = index % count
            if state := queue.get((name, task)) or queue.get((str(script), task)):
                states |= dict.fromkeys(batch.points(), state)
    return states

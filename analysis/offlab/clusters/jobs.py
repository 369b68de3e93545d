"""Job arrays: writing them, and finding which of their tasks the scheduler still holds."""

import secrets
import shlex
from collections.abc import Callable
from pathlib import Path

import jinja2

from offlab.clusters.schedulers import SCHEDULERS, Queue
from offlab.clusters.site import Part, Site
from offlab.errors import UsageError
from offlab.program import Program
from offlab.records.record import CEILINGS
from offlab.studies import shipped
from offlab.studies.logbook import Logbook, file_name, load_batches, save_batches
from offlab.studies.points import Batch, Point, labels

TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(shipped.JOBS / "templates"),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    keep_trailing_newline=True,
)
TEMPLATES.filters["quote"] = lambda word: shlex.quote(str(word))


def new_folder(logbook: Logbook) -> Path:
    """DIR/STUDY/SITE/1, then 2: a submission never touches the files of an earlier one."""
    place = str(logbook.path().resolve())
    if "\\" in place or not place.isprintable():
        raise UsageError(f"{place!r}: a job's path cannot hold a backslash or a line break")
    earlier = [int(path.name) for path in logbook.path().glob("*") if path.name.isdecimal()]
    folder = logbook.path() / str(max(earlier, default=0) + 1)
    folder.mkdir(parents=True)
    return folder


def task_count(part: Part, batches: list[Batch]) -> int:
    return min(part.max_tasks, len(batches))


def write(
    folder: Path, study: str, site: Site, part: Part, program: Program, batches: list[Batch]
) -> Path:
    """Deals the batches out to the tasks of one array, and returns the file to submit."""
    count, kind = task_count(part, batches), batches[0].kind
    # The queue is searched by this name, so a script that is submitted by hand is found too.
    name = f"offlab-{file_name(study)}-{kind}-{secrets.token_hex(3)}"
    scripts = []
    for template in SCHEDULERS[site.scheduler].templates:
        script = folder / f"{kind}{Path(template).suffixes[0]}"
        text = TEMPLATES.get_template(template).render(
            name=name,
            kind=kind,
            account=site.account,
            part=part,
            program=program.path,
            folder=folder.resolve(),
            tasks=[batches[task::count] for task in range(count)],
            labels=labels(study, site.name),
            has_ceilings=any(batch.workload == CEILINGS for batch in batches),
        )
        script.write_text(text, encoding="utf-8", errors="surrogateescape")
        if text.startswith("#!"):
            script.chmod(script.stat().st_mode | 0o100)
        scripts.append(script)
    save_batches(
        folder / f"{kind}.tasks", batches, name=name, scheduler=site.scheduler, tasks=count
    )
    return scripts[0]


def in_queue(logbook: Logbook, queue_of: Callable[[str], Queue]) -> dict[Point, str]:
    """The points of tasks that are "running" or "queued".

    Ask before reading the records: a task that ends in between is then never taken for lost.
    """
    states: dict[Point, str] = {}
    for path in sorted(logbook.path().glob("*/*.tasks")):
        batches, (name, scheduler, count) = load_batches(path, "name", "scheduler", "tasks")
        for index, batch in enumerate(batches):
            if state := queue_of(scheduler).get((name, index % count)):
                states |= dict.fromkeys(batch.points(), state)
    return states

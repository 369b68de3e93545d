"""A site's nodes, as far as a login node can tell."""

from offlab import program
from offlab.errors import MachineError
from offlab.installation import why_missing
from offlab.run.clusters.site import Site
from offlab.run.studies.target import Target, kind_of, with_host


def part_for(kind: str) -> str:
    """An emulated device needs only a CPU."""
    return "gpu" if kind == "gpu" else "host"


def of_site(site: Site, choice: str) -> Target:
    """Whether the login node has a GPU says nothing of the site, so that is not asked."""
    if choice == "auto":
        offload = program.locate("offload") if "gpu" in site.parts else None
        kind, first = ("gpu", offload) if offload else ("host", program.find("host"))
        no_gpu = why_missing("offload")
    else:
        first = program.find(choice)
        kind, no_gpu = kind_of(first), f"--program {choice} does not use the GPU"
    programs = {k: p for k, p in with_host(kind, first).items() if part_for(k) in site.parts}
    absent = {part: f"the site has no [{part}] table" for part in ("gpu", "host")}
    reasons = {"gpu": no_gpu} | {k: why for k, why in absent.items() if k not in site.parts}
    if not programs:
        raise MachineError(f"nothing can run at {site.name}: {'; '.join(reasons.values())}")
    return Target(site.name, programs, reasons)

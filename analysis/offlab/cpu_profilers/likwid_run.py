"""Running the marker build under likwid-perfctr, and saying why when that cannot be done."""

import re
import shutil
import subprocess
from pathlib import Path

from offlab.program import Program, run_tool

PERFCTR = "likwid-perfctr"
# For each kind of CPU, the groups that between them count all main-memory traffic.
MEMORY_GROUPS = (("MEM",), ("MEM1", "MEM2"), ("MEMREAD", "MEMWRITE"))


def choose_groups(available: set[str]) -> list[str]:
    """Each is a run of its own. MEM_DP counts flops and bytes together."""
    memory = next((groups for groups in MEMORY_GROUPS if available.issuperset(groups)), ())
    wanted = ("MEM_DP",) if "MEM_DP" in available else ("FLOPS_DP", *memory)
    return [group for group in (*wanted, "FLOPS_SP") if group in available]


def perfctr(*arguments: str, folder: Path | None = None) -> subprocess.CompletedProcess[str]:
    return run_tool([Path(shutil.which(PERFCTR) or PERFCTR).absolute(), *arguments], folder)


def available_groups() -> set[str]:
    return set(re.findall(r"^\s*(\w+)\t", perfctr("-a").stdout, re.MULTILINE))


def run_group(offbench: Program, group: str, arguments: list[str]) -> tuple[str, str]:
    """likwid's output with the program's, and their messages."""
    # N:0 is the first core that this job owns, which need not be core 0. likwid splits its
    # command at spaces, so the program is named from its own folder.
    options = ("-C", "N:0", "-g", group, "-m", "-O", f"./{offbench.path.name}")
    done = perfctr(*options, *arguments, "--json", folder=offbench.path.parent)
    return done.stdout, done.stderr


def system_text(root: Path, name: str) -> str:
    try:
        return (root / name).read_text(errors="replace").strip()
    except OSError:
        return ""


def what_to_ask(root: Path = Path("/")) -> str:
    """What stands between this user and the counters, from what the system shows."""
    virtual = re.search(r"\bhypervisor\b", system_text(root, "proc/cpuinfo"))
    if virtual and not any((root / "sys/bus/event_source/devices").glob("cpu*")):
        return (
            "This is a virtual machine that is given no performance counters. Ask the "
            "administrator for a bare-metal node, or to pass the counters through to it."
        )
    msr = "" if (root / "dev/cpu/0/msr").exists() else "to load the msr kernel module and "
    paranoid = system_text(root, "proc/sys/kernel/perf_event_paranoid")
    return (
        f"Ask the administrator {msr}to install likwid-accessD setuid root; or, for a likwid built "
        f"on perf_event, to set kernel.perf_event_paranoid to 0 (it is {paranoid or 'unknown'})."
    )

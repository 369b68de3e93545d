"""Where a study runs: which offbench serves each kind of device."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from offlab import program
from offlab.errors import MachineError
from offlab.installation import why_missing
from offlab.program import Program, Source
from offlab.records.listing import Value, Workload


@dataclass(frozen=True)
class Target:
    name: str  # what its records are labelled with
    programs: dict[str, Program]  # by kind of device, the best first
    reasons: dict[str, str]  # why a kind of device is not served

    @property
    def best(self) -> str:
        return next(iter(self.programs))

    @property
    def workloads(self) -> dict[str, Workload]:
        return self.programs[self.best].workloads

    def compiled(self, source: Source) -> "Target":
        """The same devices, with a user's workloads in place of the built-in ones."""
        return replace(self, programs={k: p.compiled(source) for k, p in self.programs.items()})

    def lister(self, workload: str) -> Program:
        """The host build starts soonest."""
        host = self.programs.get("host")
        return host if host and workload in host.workloads else self.programs[self.best]

    def listing(self, workload: str, options: Mapping[str, object]) -> Workload:
        return self.lister(workload).listing(workload, options)

    def values(self, workload: str, option: str, text: str) -> list[Value]:
        """What offbench makes of a list or a range."""
        return self.listing(workload, {option: text}).parameter(option).values

    def why_not(self, kind: str) -> str:
        return self.reasons.get(kind) or why_missing("host")


def kind_of(candidate: Program) -> str:
    """Only the offload build can be without its device."""
    return candidate.info.device.kind if candidate.info.usable else "gpu"


def with_host(kind: str, first: Program) -> dict[str, Program]:
    """`first`, and the host build that goes with it: the one beside it, if there is one."""
    beside = first.path.parent / "../host/offbench"
    host = Program(beside.resolve()) if beside.is_file() else program.locate("host")
    return {kind: first} | ({"host": host} if host and kind != "host" else {})


def local(choice: str) -> Target:
    """This machine, as --program `choice` would use it."""
    chosen = None if choice == "auto" else program.find(choice)
    if chosen and not chosen.info.usable:
        raise MachineError(f"no GPU is usable: {chosen.info.reason}")
    # Asked even for a run on the CPU: the card tells apart two machines with one model of CPU.
    offload = chosen if chosen and kind_of(chosen) == "gpu" else program.locate("offload")
    card, no_gpu = _card(offload)
    first = chosen or (offload if offload and card else program.find("host"))
    host = first.info.host
    name = f"{host.cpu}, {host.threads} threads" + (f" + {card}" if card else "")
    reason = f"--program {choice} does not use the GPU" if chosen else no_gpu
    return Target(name, with_host(kind_of(first), first), {"gpu": reason})


def _card(offload: Program | None) -> tuple[str, str]:
    """The usable card's name, or the reason why there is none."""
    try:
        if offload and offload.info.usable:
            return offload.info.device.name, ""
        return "", f"no GPU is usable: {offload.info.reason if offload else why_missing('offload')}"
    except MachineError as error:
        return "", f"no GPU is usable: {error}"

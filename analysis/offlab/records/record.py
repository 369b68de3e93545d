"""The type of a record, which docs/reference/records.md defines. Reading checks it.

Only the fields that offlab uses are declared. What writes a record again starts from its text.
"""

import statistics
from typing import Annotated, Any

from msgspec import Meta, Struct, field

from offlab.records.kernels import Kernel

SCHEMA = 1
CEILINGS = "ceilings"  # the workload of the records of `offbench ceilings`
COMMON_PARAMETERS = ("size", "steps", "block", "seed", "threads")  # the rest are a workload's own
TYPES = ("f64", "f32", "i64", "i32", "i8")
LARGEST = 1e100  # products and ratios of such numbers stay finite

Amount = Annotated[float, Meta(ge=0, le=LARGEST)]
Count = Annotated[int, Meta(ge=0, le=2**62)]
Values = dict[str, int | Annotated[float, Meta(ge=-LARGEST, le=LARGEST)] | str | bool | None]


class Part(Struct, frozen=True, gc=False):
    """Parts hold no cycles, so the garbage collector need not track them."""


class Device(Part, frozen=True):
    kind: str
    name: str
    units: Count | None = None
    threads: Count | None = None
    generation: str | None = None
    architecture: str | None = None  # the generation's name
    cores: Count | None = None
    driver: str | None = None
    memory_bytes: Amount | None = None
    cache_bytes: Amount | None = None
    spin: bool | None = None
    binding: str | None = None
    uuid: str | None = None
    pci: str | None = None
    count: Count | None = None  # of cards that the process could see


class Host(Part, frozen=True):
    cpu: str | None = None
    gpu: str | None = None
    name: str | None = None


class Build(Part, frozen=True):
    version: str | None = None
    commit: str | None = None
    compiler: str | None = None
    flags: str | None = None
    digest: str | None = None
    source: str | None = None  # the user's files, for a workload that was compiled on use


class About(Part, frozen=True):
    summary: str | None = None  # of the workload
    idea: str | None = None  # of the variant
    order: Count | None = None  # of the variant among the workload's


class Team(Part, frozen=True):
    teams: Amount | None = None


class Check(Part, frozen=True):
    method: str | None = None
    complete: bool | None = None
    warning: str | None = None


class Phases(Part, frozen=True):
    allocate: Amount = 0
    upload: Amount = 0
    compute: Amount = 0
    download: Amount = 0
    free: Amount = 0
    produce: Amount = 0  # making the input in panels, between the kernels

    @property
    def transfers(self) -> float:
        return self.upload + self.download


Spans = tuple[tuple[Amount, Amount], ...]


class Pipeline(Part, frozen=True):
    pieces: Count
    upload: Spans = ()
    compute: Spans = ()
    download: Spans = ()


class Mpi(Part, frozen=True):
    library: str | None = None
    nodes: Count = 1
    devices: Count = 1


class Communication(Part, frozen=True):
    seconds: Amount = 0
    exposed_seconds: Amount = 0
    exchanges: Amount = 0
    bytes: Amount = 0


class Telemetry(Part, frozen=True):
    sm_mhz: Amount | None = None
    memory_mhz: Amount | None = None
    celsius: Amount | None = None
    pcie_width: Amount | None = None
    pcie_generation: Amount | None = None
    max_pcie_width: Amount | None = None
    power_limit_watts: Amount | None = None
    default_power_limit_watts: Amount | None = None
    corrected_errors: Amount | None = None
    uncorrected_errors: Amount | None = None
    row_remapping_failed: Amount | None = None
    throttled: tuple[str, ...] = ()


class BurnIn(Part, frozen=True):
    seconds: Amount
    runs: Count


class Task(Part, frozen=True, kw_only=True):
    name: str
    reads: tuple[str, ...]
    writes: tuple[str, ...]


class Function(Task, frozen=True, kw_only=True):
    start: Amount
    end: Amount
    seconds: Amount
    flops: Amount | None = None
    bytes: Amount | None = None


class Ceiling(Part, frozen=True):
    name: str
    value: Amount | None
    unit: str
    share: Amount | None = None  # in a comparison with a peer


class Sampled(Part, frozen=True):
    name: str
    seconds: Amount
    calls: Count | None = None


class Profile(Part, frozen=True):
    runs: Annotated[int, Meta(ge=1, le=2**62)]
    sample_seconds: Annotated[float, Meta(ge=1 / LARGEST, le=LARGEST)]
    functions: Annotated[list[Sampled], Meta(min_length=1)]
    harness: list[Sampled] = []
    raw: str | None = None


class Counts(Part, frozen=True, kw_only=True):
    flops: Amount | None = None
    bytes: Amount | None = None
    intensity: Amount | None = None


class Region(Counts, frozen=True, kw_only=True):
    name: str
    seconds: Amount | None = None
    unavailable: str | None = None
    model: Counts | None = None
    caveats: tuple[str, ...] = ()


class Counters(Part, frozen=True):
    source: str
    groups: list[str]
    regions: list[Region]
    raw: list[str] = []


class Compared(Part, frozen=True):
    seconds: Amount
    rate: Amount
    unit: str


class Standard(Part, frozen=True):
    variant: str
    seconds: Amount | None = None
    ratio: Amount | None = None


class OddSize(Part, frozen=True):
    size: Count
    kept: Amount | None = None


class Peer(Part, frozen=True):
    row: str
    name: str
    form: str | None = None
    forms: dict[str, Amount] = {}
    seconds: Amount | None = None
    samples: list[Amount] = []
    ours: Compared | None = None
    agrees: bool | None = None
    agreed_at_size: Count | None = None
    ratio: Amount | None = None
    goal: Amount | None = None
    standard: Standard | None = None
    ceiling: Ceiling | None = None
    odd: OddSize | None = None
    kind: str | None = None
    advantage: str | None = None


class Record(Struct, tag_field="status", kw_only=True, gc=False):
    """Always one of the classes below: by its status, and if it passed, by its kind."""

    schema: Annotated[float, Meta(ge=SCHEMA, le=SCHEMA)]
    workload: str
    variant: str
    params: Values
    data: str
    device: Device
    about: About | None = None
    fallback: str | None = None  # the variant that ran in its place
    from_file: bool = False  # the variant is a user's, of a built-in workload
    loaded: str | None = None
    memory: str | None = None
    pinned: bool | None = None
    reason: str | None = None
    flops: Amount | None = None
    standard: bool | None = None
    int8_ops: Amount | None = None  # where they emulate the flops
    bytes: Amount | None = None
    precision: str | None = None
    host: Host = Host()
    build: Build = Build()
    date: str = ""
    study: str | None = None
    machine: str | None = None
    asked: Values | None = None
    ceiling: Ceiling | None = None
    profile: Profile | None = None
    counters: Counters | None = None
    kernels: tuple[Kernel, ...] = ()
    ranks: Annotated[int, Meta(ge=1, le=2**31)] | None = None  # only under --mpi
    mpi: Mpi = Mpi()
    telemetry: Telemetry = Telemetry()
    burn_in: BurnIn | None = None
    text: str = field(default="", name="")  # the line, if it was kept; no field has that name

    def __post_init__(self) -> None:
        for name in COMMON_PARAMETERS:
            value: Any = self.params.get(name) or 0
            if type(value) is str or not 0 <= value <= LARGEST:
                raise ValueError(f"Expected a number, not negative - at `$.params.{name}`")

    @property
    def status(self) -> str:
        return str(self.__struct_config__.tag)

    @property
    def size(self) -> int:
        """0 where it is not known."""
        return int(self.params.get("size") or 0)

    @property
    def steps(self) -> int:
        return int(self.params.get("steps") or 1)

    @property
    def settings(self) -> Values:
        """The parameters, and what else on the command line makes it another point."""
        extra: Values = {"--ranks": self.ranks} if self.ranks else {}
        extra |= {"--burn-in": True} if self.burn_in else {}
        return self.params | extra if extra else self.params

    @property
    def in_pieces(self) -> bool:
        """Its rate is not that of one kernel on one device, so it is shown apart."""
        return bool(self.ranks) or self.data == "pipelined"

    @property
    def chosen_type(self) -> str | None:
        """The data's, where an option chooses it. A variant's `precision` may be wider."""
        return next((name for name in TYPES if name in self.params.values()), None)

    @property
    def arithmetic(self) -> tuple[str | None, float]:
        """The precision and the number of the operations that the hardware made."""
        return ("i8", self.int8_ops) if self.int8_ops else (self.precision, self.flops or 0)

    @property
    def library(self) -> str | None:
        """The workload or variant, if it was compiled on use and so has a digest of its own."""
        if self.from_file:
            return f"{self.workload} {self.variant}"
        return self.build.source and self.workload

    @property
    def hung(self) -> bool:
        """offbench stopped it at the time limit."""
        return "hung or outlasted" in (self.reason or "")


class Failed(Record, tag="fail"):
    pass


class Skipped(Record, tag="skipped"):
    pass


class Passed(Record, tag="pass", kw_only=True):
    """Only these have times, and only these may reach a figure or a finding."""

    seconds: Amount
    samples: tuple[Amount, ...] = ()
    spread: Amount | None = None
    phases: Phases = Phases()
    total_seconds: Amount = 0
    items: Amount | None = None
    item: str | None = None
    rate: Amount | None = None
    rate_unit: str | None = None
    matrix_units: bool = False
    working_set_bytes: Amount = 0
    fits_in_cache: bool = False
    upload_bytes: Amount = 0
    download_bytes: Amount = 0
    facts: Values | None = None
    bank_conflicts: tuple[Amount, ...] | None = None
    team: Team | None = None
    check: Check | None = None
    task_graph: tuple[Function, ...] | None = field(default=None, name="functions")
    peer: Peer | None = None
    pipeline: Pipeline | None = None
    communication: Communication = Communication()

    @property
    def functions(self) -> tuple[Function, ...]:
        return self.task_graph or ()

    @property
    def whole_seconds(self) -> float:
        """With allocation and transfers, but without the making of input in panels."""
        return max(self.seconds, self.total_seconds - self.phases.produce)

    @property
    def judged_seconds(self) -> float:
        """Resident data is judged without its transfers, and the other modes with them."""
        return self.whole_seconds if self.data in ("copy", "pipelined") else self.seconds

    @property
    def quartiles(self) -> tuple[float, float]:
        """Of the compute time: the quick one, then the slow one."""
        if len(self.samples) < 2 or min(self.samples) <= 0:
            return self.seconds, self.seconds
        quick, _, slow = statistics.quantiles(self.samples, method="inclusive")
        return quick, slow

    @property
    def sampled(self) -> bool:
        """Only some elements were checked. In a record without `complete`, the method tells."""
        check = self.check or Check()
        return check.method == "sampled" if check.complete is None else not check.complete

    @property
    def conflict_degrees(self) -> tuple[float, ...]:
        """The worst first. In a record without `bank_conflicts`, the facts' names tell."""
        named = (v for k, v in (self.facts or {}).items() if k.endswith("conflict_degree"))
        found = self.bank_conflicts or (v for v in named if isinstance(v, int | float))
        return tuple(sorted(found, reverse=True))


class Timed(Passed):
    """Its time measures a speed. Under a profiler, a time only explains one."""


class Run(Timed):
    """A workload's."""


class CeilingRun(Timed, kw_only=True):
    ceiling: Ceiling


class PeerRun(Timed, kw_only=True):
    """Our side of a comparison that `offlab peers` made."""

    peer: Peer


class WorkloadPeerRun(PeerRun, Run):
    pass


class CeilingPeerRun(PeerRun, CeilingRun, kw_only=True):
    ceiling: Ceiling


class CpuProfile(Passed, kw_only=True):
    profile: Profile


class KernelProfile(Passed):
    """From `offlab explain`."""


def kind_of(record: Passed) -> type[Passed]:
    """A file does not name the kinds: they follow from the fields that a record has."""
    if record.profile:
        return CpuProfile
    if record.kernels:
        return KernelProfile
    if record.counters or not record.seconds:
        return Passed
    if record.ceiling:
        return CeilingPeerRun if record.peer else CeilingRun
    return WorkloadPeerRun if record.peer else Run

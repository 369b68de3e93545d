"""The type of profile.json, which docs/reference/profile.md defines."""

from msgspec import Struct

from offlab.records.kernels import Kernel

SCHEMA = 1
OFFLOADING = "kernels", "copies", "allocation", "runtime", "fallback"  # parts of the time


class Located(Struct, kw_only=True):
    file: str | None
    line: int | None
    function: str | None


class Repeat(Struct):
    """A part of a variable's transfers or allocations, and the time that went into that part."""

    count: int = 0
    bytes: int = 0
    seconds: float = 0


class Operations(Located, kw_only=True):
    """Those of one kind, on one variable, at one place."""

    variable: str
    section: str | None
    count: int
    bytes: int
    seconds: float  # of allocations, with their releases
    repeated: Repeat
    devices: list[int] = []
    array: int | None = None  # the same number at every place that used the same host memory
    overlaps: bool = False  # whether a section met another of a different extent
    calls: int = 0  # of the construct or the routine that made them
    overhead_seconds: float = 0  # their share of what the construct took beyond its operations


class Transfer(Operations, kw_only=True):
    direction: str
    pageable_bytes: int  # on an NVIDIA card
    distinct_bytes: int  # of host memory that no earlier transfer had touched
    returned: Repeat  # its seconds include the downloads'
    overwritten: bool | None  # whether a region had changed what an upload repeats
    earlier_line: int | None


class Finding(Located, kw_only=True):
    kind: str
    variable: str | None = None
    seconds_saved: float
    at_most: bool  # the saving is a bound, not the sum of operations that would go
    evidence: str
    advice: str
    part_of: str | None = None  # the kind of the finding whose saving includes this one's
    example: str | None = None  # a command that runs our variants without and with the cure
    example_source: str | None = None  # in offbench's source


class HostFunction(Located, kw_only=True):
    """The main thread's time in it between the constructs of a loop. The line is its hottest."""

    seconds: float
    gaps: int  # between constructs, in at least this many of which it ran
    libraries: dict[str, float] = {}  # the part of that time in each that it called


class Process(Struct):
    program: str | None
    host: str | None
    pid: int
    rank: str | None
    seconds: float
    finished: bool


class Roofline(Struct):
    """Where a region's counted flops and bytes lie under the card's measured roofs."""

    region: int  # its index
    flop_rate: float
    byte_rate: float | None
    roof: str
    share: float


class Profile(Struct, kw_only=True):
    schema: int = SCHEMA
    command: list[str]
    status: int | None  # minus the signal, if one ended it
    seconds: float  # of the processes that offloaded, summed
    time: dict[str, float]
    regions: list[Kernel]
    transfers: list[Transfer]
    allocations: list[Operations]
    host_functions: list[HostFunction] = []
    findings: list[Finding] = []
    unexplained: list[str] = []  # on the main regions that have no finding, and may be slow
    roofline: list[Roofline] = []
    ceilings: dict[str, float] = {}
    processes: list[Process]
    devices: list[str]
    notes: list[str] = []
    samples: list[dict[str, float]] = []  # `time` in each run, where there were several

    @property
    def offloading_seconds(self) -> float:
        return sum(self.time.get(part, 0) for part in OFFLOADING)

"""The type of profile.json, which docs/reference/profile.md defines."""

from msgspec import Struct

from offlab.records.kernels import Kernel

SCHEMA = 1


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
    byte_rate: float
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
    findings: list[Finding] = []
    roofline: list[Roofline] = []
    ceilings: dict[str, float] = {}
    processes: list[Process]
    devices: list[str]
    notes: list[str] = []

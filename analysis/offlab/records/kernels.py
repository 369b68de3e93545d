"""What was measured of one target region, as profiles and records both hold it."""

from typing import Annotated

from msgspec import Meta, Struct

Measure = Annotated[float, Meta(ge=0, le=1e100)]
Whole = Annotated[int, Meta(ge=0, le=2**62)]


class Access(Struct, frozen=True):
    """The loads or the stores of one launch. A request is a warp's instruction."""

    sectors: Measure | None = None  # of 32 bytes, in global memory
    requests: Measure | None = None
    used_share: Measure | None = None  # of each sector's bytes
    local_sectors: Measure | None = None
    wavefronts: Measure | None = None  # the turns that shared memory took
    conflicts: Measure | None = None  # those of them that bank conflicts caused

    @property
    def sectors_a_request(self) -> float | None:
        return self.sectors / self.requests if self.sectors and self.requests else None

    @property
    def conflict_degree(self) -> float | None:
        if self.wavefronts is None or self.conflicts is None or self.wavefronts <= self.conflicts:
            return None
        return self.wavefronts / (self.wavefronts - self.conflicts)


class Atomics(Struct, frozen=True):
    """Those of one launch in global memory, which the slices of the L2 cache carry out."""

    requests: Measure
    busiest_slice: Measure  # the share of its cycles that they took
    mean_slice: Measure


class KernelCounters(Struct, frozen=True, kw_only=True):
    """Nsight Compute's, for one launch. What this card cannot count is None."""

    seconds: Annotated[float, Meta(ge=1e-100, le=1e100)]
    bytes: Measure | None  # to and from DRAM
    flops: dict[str, Measure] = {}  # by precision, without the tensor cores'
    loads: Access = Access()
    stores: Access = Access()
    atomics: Atomics | None = None
    occupancy: Measure | None = None  # achieved
    active_lanes: Measure | None = None  # of a warp's 32, in the mean instruction
    busy: dict[str, Measure] = {}  # for each unit, the share of cycles
    stalls: dict[str, Measure] = {}  # for each reason, its share of the warps' time

    @property
    def byte_rate(self) -> float | None:
        return None if self.bytes is None else self.bytes / self.seconds


class Kernel(Struct, kw_only=True):
    file: str | None = None
    line: Whole | None = None
    function: str | None = None
    name: str | None = None  # the compiler's
    launches: Whole
    seconds: Measure  # of all launches
    clock: str = "device"  # or host
    overhead_seconds: Measure = 0  # in launching and waiting, beyond that
    devices: list[int] = []
    card: str | None = None
    on_host: bool = False
    architecture: str | None = None
    mode: str | None = None
    unoptimised: bool = False
    reduces: bool = False  # across its teams
    teams: Whole | None = None  # these three are of the largest launch
    threads: Whole | None = None
    trips: Whole | None = None
    fewest_teams: Whole | None = None
    registers: Whole | None = None
    thread_limit: Whole | None = None  # the largest team that it could be launched with
    local_bytes: Whole | None = None
    shared_bytes: Whole | None = None
    occupancy: Measure | None = None  # that its resources allow
    multiprocessors: Whole | None = None
    fill: Measure | None = None  # the threads launched, over those that the card could hold
    counters: KernelCounters | None = None
    samples: list[Measure] = []  # its `seconds` in each run, where there were several

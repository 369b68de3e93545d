"""What `offbench list` and `offbench info` print; docs/reference/records.md defines it."""

from msgspec import Struct

from offlab.records.record import Build, Device, Task

Value = str | int | float


class Parameter(Struct):
    name: str
    default: Value
    own: bool = False
    values: list[Value] = []
    choices: list[str] = []
    min: float | None = None
    max: float | None = None


class Cost(Struct):
    name: str
    flops: float
    bytes: float
    accesses: float = 0
    shared_bytes: float = 0
    shared_accesses: float = 0


class Variant(Cost, kw_only=True):
    idea: str | None = None
    source: str | None = None
    fixed_team: bool
    standard: bool
    matrix_units: bool
    file: str | None = None
    digest: str | None = None  # of a file that has been compiled


class Array(Struct):
    name: str
    type: str
    role: str
    shape: tuple[int, ...]


class Workload(Struct):
    name: str
    small_size: int
    default_variant: str
    precision: str
    variants: list[Variant]
    parameters: list[Parameter]
    modes: list[Parameter]
    arrays: list[Array]
    tasks: list[Task]
    costs: list[Cost]
    cost_notes: str | None
    summary: str | None = None
    file_options: list[str] = []
    # As a record of the first point would have them.
    size: int | None = None
    loaded: str | None = None
    digest: str | None = None

    def parameter(self, name: str) -> Parameter:
        return next(each for each in self.parameters if each.name == name)


class Processor(Struct):
    cpu: str
    threads: int
    name: str | None = None


class Info(Struct):
    usable: bool
    reason: str | None
    device: Device
    host: Processor
    build: Build

"""The types of a record's fields, so that a damaged record is refused where it is read."""

from dataclasses import dataclass, field
from typing import Any

LARGEST = 1e100  # products and ratios of such numbers stay finite


@dataclass(frozen=True)
class Kind:
    """What a field may hold. Fields that are not named here may hold anything."""

    name: str
    types: tuple[type, ...]
    least: float = 0
    fields: dict[str, "Kind"] = field(default_factory=dict)
    required: tuple[str, ...] = ()
    each: "Kind | None" = None


TEXT = Kind("text", (str,))
FLAG = Kind("true or false", (bool,))
AMOUNT = Kind("a finite number, not negative", (int, float))
SCALAR = Kind("a finite number or text", (int, float, str, bool), least=-LARGEST)


def _object(*required: str, each: Kind | None = None, **fields: Kind) -> Kind:
    return Kind("an object", (dict,), fields=fields, required=required, each=each)


def _list(each: Kind) -> Kind:
    return Kind("a list", (list,), each=each)


def _all(kind: Kind, names: str) -> dict[str, Any]:
    return dict.fromkeys(names.split(), kind)


CEILING = _object("name", "unit", "value", name=TEXT, unit=TEXT, value=AMOUNT, share=AMOUNT)
RECORD = _object(
    *("workload", "variant", "params", "data", "status", "device"),
    **_all(TEXT, "workload variant data memory status reason item precision date clock"),
    **_all(FLAG, "standard matrix_units fits_in_cache steady pinned"),
    **_all(AMOUNT, "seconds total_seconds spread flops bytes items"),
    **_all(AMOUNT, "working_set_bytes upload_bytes download_bytes"),
    params=_object(each=SCALAR, **_all(AMOUNT, "size steps block threads")),
    device=_object(
        *("kind", "name"),
        **_all(TEXT, "kind name"),
        **_all(AMOUNT, "units threads memory_bytes cache_bytes"),
    ),
    host=_object(cpu=TEXT, gpu=TEXT),
    build=_object(each=SCALAR),
    facts=_object(each=SCALAR),
    team=_object(threads=AMOUNT, teams=AMOUNT),
    check=_object(method=TEXT),
    phases=_object(each=AMOUNT),
    rates=_object(each=AMOUNT),
    samples=_list(AMOUNT),
    functions=_list(
        _object(
            "name",
            "seconds",
            name=TEXT,
            reads=_list(TEXT),
            writes=_list(TEXT),
            **_all(AMOUNT, "start end seconds flops bytes"),
        )
    ),
    profile=_object(
        *("runs", "sample_seconds", "functions"),
        runs=Kind("a count", (int,), least=1),
        sample_seconds=Kind("a time above zero", (int, float), least=1 / LARGEST),
        functions=_list(_object("name", "seconds", name=TEXT, seconds=AMOUNT)),
    ),
    ceiling=CEILING,
    peer=_object(
        *("row", "name"),
        **_all(TEXT, "row name form"),
        **_all(AMOUNT, "seconds ratio goal"),
        agrees=FLAG,
        ours=_object("seconds", "rate", "unit", seconds=AMOUNT, rate=AMOUNT, unit=TEXT),
        samples=_list(AMOUNT),
        standard=_object("variant", variant=TEXT, seconds=AMOUNT, ratio=AMOUNT),
        ceiling=CEILING,
        odd=_object("size", size=AMOUNT, kept=AMOUNT),
    ),
)


def fault(value: Any, kind: Kind) -> str | None:
    """What is wrong, as `.path.to.field is not ...`. Null stands for an absent field."""
    held = type(value)
    if held not in kind.types:
        return f" is not {kind.name}"
    if held is dict:
        return _fault_in_object(value, kind)
    if held is list and kind.each:
        return _fault_in_list(value, kind.each)
    if held in (int, float) and not kind.least <= value <= LARGEST:
        return f" is not {kind.name}"
    return None


def _fault_in_object(value: dict[str, Any], kind: Kind) -> str | None:
    for name in kind.required:
        if value.get(name) is None:
            return f".{name} is missing"
    for name, item in value.items():
        wanted = kind.fields.get(name, kind.each)
        if wanted is None or item is None:
            continue
        # Most fields are sound numbers and text; a call for each would double the reading time.
        held = type(item)
        if held in wanted.types and (
            held is str or held is bool or (held in (float, int) and 0 <= item <= LARGEST)
        ):
            continue
        if found := fault(item, wanted):
            return f".{name}{found}"
    return None


def _fault_in_list(items: list[Any], wanted: Kind) -> str | None:
    only_floats = wanted is AMOUNT and set(map(type, items)) == {float}
    if only_floats and min(items) >= 0 and sum(items) <= LARGEST:
        return None
    for index, item in enumerate(items):
        if found := fault(item, wanted):
            return f"[{index}]{found}"
    return None

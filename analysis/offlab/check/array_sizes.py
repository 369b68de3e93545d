"""Sections that pass the end of an array on the stack or in static memory, by its declared size."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from offlab.check import building
from offlab.check.log import Event
from offlab.program import run_tool

TYPE = re.compile(r"DW_AT_type\s+\((0x\w+)")
POINTER_BYTES = 8


def _dump(program: str, *options: str) -> str:
    return run_tool([building.tool("llvm-dwarfdump"), *options, program]).stdout


@cache
def _bytes_of(program: str, kind: str, *, in_array: bool) -> int | None:
    """`kind` is a type's offset in the debug information. None but for an array of fixed size."""
    text = _dump(program, f"--debug-info={kind}", "--show-children")
    own, *children = re.split(r"(?m)^0x\w+: +", text)[1:] or [""]
    inner, size = TYPE.search(own), re.search(r"DW_AT_byte_size\s+\((\w+)\)", own)
    if own.startswith("DW_TAG_pointer_type") or size:
        return (int(size[1], 0) if size else POINTER_BYTES) if in_array else None
    if not inner or not own.startswith("DW_TAG_array_type"):
        return inner and _bytes_of(program, inner[1], in_array=in_array)
    axes = [each for each in children if each.startswith("DW_TAG_subrange_type")]
    counts = [re.search(r"DW_AT_count\s+\((0x\w+)\)", axis) for axis in axes]
    element = _bytes_of(program, inner[1], in_array=True)
    known = [int(count[1], 0) for count in counts if count]
    return element * math.prod(known) if element and len(known) == len(axes) else None


@cache
def _declared_bytes(program: str, name: str, file: str, line: str) -> int | None:
    """A template's instances, or a macro's uses, may differ; the largest counts."""
    entries = _dump(program, f"--name={name}").split("\n\n")
    here = re.compile(rf'{re.escape(file.rpartition("/")[2])}"\)\s+DW_AT_decl_line\s+\({line}\)')
    kinds = {kind[1] for e in entries if here.search(e) and (kind := TYPE.search(e))}
    sizes = [_bytes_of(program, kind, in_array=False) for kind in kinds]
    return max(filter(None, sizes)) if sizes and all(sizes) else None


def too_long(events: list[Event]) -> Iterator[Event]:
    program = ""
    for event in events:
        if event.kind == "started":
            program = event.detail
        named = re.fullmatch(r";(\w+)\[[^;]*;(.*);(\d+);\d+;;", event.clause.name)
        if event.kind == "extent" and named:
            size, (length, offset) = _declared_bytes(program, *named.groups()), event.numbers
            if size and offset + length > size:
                yield replace(event, kind="section_too_long", numbers=[length, size - offset])

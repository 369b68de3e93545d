"""How to do without a copy or an allocation, and keep the program's result.

The profiler sees copies. It sees neither the host's reads, nor a write to a device's copy that is
freed without a download. So the advice says what must hold of those.
"""

import math
from collections.abc import Iterable

from offlab.profile.arrays import Array, Mapping
from offlab.profile.schema import Operations, Transfer
from offlab.words import listed, place_text

MAP_TYPES = {
    (True, True): "tofrom",
    (True, False): "to",
    (False, True): "from",
    (False, False): "alloc",
}
NO_DIRECTIVE = "No single directive is known to keep the result, because {}."


def _places(operations: Iterable[Operations]) -> str:
    in_order = sorted(operations, key=lambda each: (each.file or "", each.line or 0))
    return listed(place_text(each.file, each.line, each.function) for each in in_order)


def _carries_new_values(upload: Transfer) -> bool:
    return upload.repeated.bytes + upload.returned.bytes + upload.distinct_bytes < upload.bytes


def _map_type(array: Array) -> str:
    """An array that a region makes, and that is mapped in no loop, needs no upload."""
    in_loop = any(each.count > 1 for each in array.operations)
    from_host = any(each.distinct_bytes or _carries_new_values(each) for each in array.uploads)
    return MAP_TYPES[from_host or (in_loop and bool(array.downloads)), bool(array.downloads)]


def _clauses(arrays: list[Array], at: Operations) -> str:
    """In the names of `at`'s function, where there are any. A struct precedes its members."""
    sections: dict[str, list[str]] = {}
    for array in arrays:
        near = [each for each in array.operations if each.function == at.function]
        written = {each.variable: each.section or "…" for each in near or array.operations}
        sections.setdefault(_map_type(array), []).extend(written.values())
    clauses = (
        f"map({kind}: {', '.join(sorted(found, key=len))})" for kind, found in sections.items()
    )
    return " ".join(sorted(clauses, key=lambda clause: ("." in clause or "->" in clause, clause)))


def _obstacle(arrays: list[Array]) -> str | None:
    """Why mapping them once, around all their uses, could change the result."""
    for array in arrays:
        if any(each.overlaps for each in array.operations):
            return "sections of different extents are mapped"
        if len({device for each in array.operations for device in each.devices}) > 1:
            return "it is used on several devices"
        explicit = [each.upload for each in array.mappings if each.upload and not each.allocation]
        if explicit and array.downloads:
            return f"the upload at {_places(explicit)} would send values that are out of date"
    return None


def _conditions(array: Array, at: Operations) -> list[str]:
    operations, said = array.operations, []
    name = next(
        (each for each in operations if each.function == at.function), operations[0]
    ).variable
    discarding = [each.place for each in array.mappings if each.allocation and not each.download]
    if discarding and (array.uploads or array.downloads):
        names = listed(f"`{each.variable}`" for each in discarding)
        where = f"{names} while {_places(discarding)} maps it"
        if any(each.download and not each.allocation for each in array.mappings):
            said.append(f"This is safe only if all that is written to {where} is downloaded.")
        else:
            said.append(f"This is safe only if no region writes {where}.")
    compared = (each for each in array.uploads if each.repeated.count or each.returned.count)
    if changed := list(filter(_carries_new_values, compared)):
        said.append(f"The host changed `{changed[0].variable}` before {_places(changed)}.")
    largest = {each.variable: each.bytes / each.count for each in operations}
    if sum(getattr(each, "distinct_bytes", 0) for each in operations) > sum(largest.values()):
        said.append(f"`{name}` stands for several pieces of memory in turn: map each.")
    return said


def can_keep(array: Array) -> bool:
    return not _obstacle(array.same_struct)


def keep_on_device(wanted: list[Array], at: Operations) -> str:
    """One directive for all of them, in the names of the function that `at` is in."""
    arrays = list({id(each): each for array in wanted for each in array.same_struct}.values())
    if obstacle := _obstacle(arrays):
        return NO_DIRECTIVE.format(obstacle)
    operations = [each for member in arrays for each in member.operations]
    device = f" device({at.devices[0]})" if any(at.devices) else ""
    it, its = ("it", "its") if len(wanted) == 1 else ("them", "their")
    one = "it" if len(wanted) == 1 else "one"
    said = [
        f"Keep {it} on the device: put `#pragma omp target data {_clauses(arrays, at)}{device}` "
        f"around {its} uses at {_places(operations)}, outside any loop."
    ]
    if any(member.downloads for member in arrays):
        said.append(
            f"Between those uses, add `target update from` before the host reads or changes {one}, "
            f"and `target update to` after the host changes {one}."
        )
    elif any(isinstance(each, Transfer) for each in operations):
        said.append(f"Between those uses, add `target update to` after the host changes {one}.")
    return " ".join(said + [text for member in arrays for text in _conditions(member, at)])


def keep_freed_memory(largest: float) -> str:
    threshold = 2 ** math.ceil(math.log2(largest) + 1)
    return (
        f"With no edit, `LIBOMPTARGET_MEMORY_MANAGER_THRESHOLD={threshold}` makes the runtime keep "
        "freed memory of that size for its next use. The program then holds more of the device's "
        "memory."
    )


def is_cured_by_keeping(array: Array, mapping: Mapping, upload: Transfer) -> bool:
    return bool(not upload.overwritten and mapping.allocation and array.is_allocated_again)


def for_upload(array: Array, mapping: Mapping, upload: Transfer) -> str:
    """Of one that carried the bytes of the copy before it."""
    reset = (
        "reset it in a region, from a second copy that stays on the device, and upload that copy "
        "only when the host has changed it."
    )
    if upload.overwritten:
        return f"The upload undoes what a region wrote. To spare it, {reset}"
    if is_cured_by_keeping(array, mapping, upload):
        return keep_on_device([array], upload)
    advice = "Make this copy once, and again only when the host has changed it."
    if upload.returned.count:
        advice += " The download can go too, unless the host or another upload uses its values."
    if upload.overwritten is None:
        advice = (
            "The device's copy was freed in between, or could not be read back. If it stays "
            f"mapped and no region writes it: {advice[0].lower()}{advice[1:]} Otherwise {reset}"
        )
    return advice


def for_download(mapping: Mapping, download: Transfer) -> str:
    """Of one that brought the bytes of the copy before it."""
    if mapping.upload and download.repeated.count == download.count:
        return "The device never changed it: map it with `to`."
    return "Download it only when a region or the host has changed it since the last download."

"""Parsing and checking a sound record in compiled code, at several times Python's speed.

It accepts nothing that `schema.fault` would refuse. What it declines is read again the slow way,
which accepts it after all or says what is wrong.
"""

import operator
from functools import reduce
from typing import Annotated, Any

import msgspec

from offlab import schema


def _scalar_type(kind: schema.Kind) -> Any:
    if float in kind.types:  # msgspec lets a whole number stand for a float
        number = Annotated[float, msgspec.Meta(ge=kind.least, le=schema.LARGEST)]
        return reduce(operator.or_, (t for t in kind.types if t not in (int, float)), number)
    if int in kind.types:
        return Annotated[int, msgspec.Meta(ge=kind.least, le=2**62)]
    return kind.types[0]


def _type_of(kind: schema.Kind) -> Any:
    """An object's named fields or, where it has none, all of its values."""
    if kind.fields:
        fields = [
            (name, _type_of(each)) if name in kind.required else (name, _type_of(each) | None, None)
            for name, each in kind.fields.items()
        ]
        return msgspec.defstruct("Checked", fields, kw_only=True, gc=False)
    if kind.each is None:
        return _scalar_type(kind)
    each = _type_of(kind.each)
    return list[each] if list in kind.types else dict[str, each | None]  # type: ignore[valid-type]


_decode = msgspec.json.Decoder().decode
_RECORD = _type_of(schema.RECORD)
# The one object that has a rule for the fields it does not name.
_ANY_PARAMS = _type_of(schema.Kind("an object", (dict,), each=schema.RECORD.fields["params"].each))


def parse(line: str) -> dict[str, Any] | None:
    """The record, if all of its fields have the types that the schema asks for."""
    try:
        record: dict[str, Any] = _decode(line)
        msgspec.convert(record, _RECORD)
        msgspec.convert(record["params"], _ANY_PARAMS)
    except (msgspec.MsgspecError, ValueError, OverflowError, RecursionError):
        return None
    return record

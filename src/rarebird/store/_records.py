"""Records to and from JSON and named arrays."""

from dataclasses import fields
from functools import cache
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np

from rarebird.arrays import Array, Floats, Ints
from rarebird.forms import Record, require

_ARRAY_KINDS = {Floats: "f", Ints: "iu", Array: "fiu"}


class UnknownForm(ValueError):
    """A record that this release does not have."""


def flatten(root: Record) -> tuple[list[dict[str, Any]], dict[str, Array]]:
    """List every record after those it refers to, once, however often it is shared."""
    records: list[dict[str, Any]] = []
    arrays: dict[str, Array] = {}
    position: dict[int, int] = {}

    def encode(value: Any) -> Any:
        if isinstance(value, Record):
            if id(value) not in position:
                own = {f.name: encode(getattr(value, f.name)) for f in fields(value)}  # type: ignore[arg-type]
                position[id(value)] = len(records)
                records.append({"form": value.stored_as, **own})
            return {"record": position[id(value)]}
        if isinstance(value, np.ndarray):
            if id(value) not in position:
                position[id(value)] = len(arrays)
                arrays[str(len(arrays))] = np.ascontiguousarray(value)
            return {"array": str(position[id(value)])}
        if isinstance(value, tuple):
            return [encode(item) for item in value]
        return value.item() if isinstance(value, np.generic) else value

    encode(root)
    return records, arrays


def rebuild(records: list[dict[str, Any]], arrays: dict[str, Array]) -> Record:
    """The last record. Each is checked, and may refer only to those before it."""
    built: list[Record] = []
    size: list[int] = []  # of each record with all that it refers to, counting repeats

    def decode(value: Any) -> Any:
        if isinstance(value, list):
            return tuple(decode(item) for item in value)
        if isinstance(value, dict):
            if "array" in value:
                return arrays[value["array"]]
            size[-1] += size[value["record"]]
            return built[value["record"]]
        return value

    for record in records:
        if record["form"] not in Record.by_name:
            raise UnknownForm(record["form"])
        kind = Record.by_name[record["form"]]
        size.append(1)
        values = {name: decode(value) for name, value in record.items() if name != "form"}
        # Sharing could otherwise make a small file take for ever to run.
        require(size[-1] <= 1_000 * len(records), "its parts repeat without end")
        for name, value in values.items():
            require(
                _conforms(value, _hints(kind.stored_as)[name]), f"{kind.stored_as} has a bad {name}"
            )
        built.append(kind(**values))
        built[-1].check()
    return built[-1]


@cache
def _hints(form: str) -> dict[str, Any]:
    return get_type_hints(Record.by_name[form])


def _conforms(value: Any, hint: Any) -> bool:
    origin, parts = get_origin(hint), get_args(hint)
    if hint in _ARRAY_KINDS:
        return (
            isinstance(value, np.ndarray)
            and value.dtype.kind in _ARRAY_KINDS[hint]
            and not np.isnan(value).any()
        )
    if origin is UnionType:
        return any(_conforms(value, part) for part in parts)
    if origin is tuple:
        if not isinstance(value, tuple):
            return False
        each = [parts[0]] * len(value) if parts[-1] is ... else parts
        return len(each) == len(value) and all(map(_conforms, value, each, strict=True))
    return isinstance(value, (int, float) if hint is float else hint)

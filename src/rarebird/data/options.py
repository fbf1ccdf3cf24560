"""The flags that say how to read a table and what its columns are for."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

#: One name, several joined by commas, or a list of them.
Names = str | Iterable[Any] | None


@dataclass(kw_only=True, eq=False, repr=False)
class ReadOptions:
    sheet: str | int | None = None
    encoding: str | None = None
    missing: Names | float = None
    decimal: str | None = None
    dates: str | None = None


@dataclass(kw_only=True, eq=False, repr=False)
class DataOptions(ReadOptions):
    target: str | None = None
    use: Names = None
    drop: Names = None
    keep: Names = None
    kind: Mapping[str, str] | Names = None
    groups: str | None = None
    id: Names = None
    split_by: str | None = None


def as_list(value: Names | float) -> list[str]:
    """A flag's value as a list, whether it was given once or several times."""
    if value is None:
        return []
    many = isinstance(value, Iterable) and not isinstance(value, str)
    return [str(item) for item in (value if many else [value])]  # type: ignore[union-attr]

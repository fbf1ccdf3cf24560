"""The flags that say how to read a table and what its columns are for."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from rarebird.spelling import key

#: One name, several joined by commas, or a list of them.
Names = str | Iterable[Any] | None


@dataclass(kw_only=True, eq=False, repr=False)
class ReadOptions:
    sheet: str | int | None = None
    encoding: str | None = None
    missing: Names | float = None
    decimal: str | None = None
    dates: str | None = None
    photos: Any = None
    photo_id: str | None = None

    def as_typed(self) -> Callable[[str], bool]:
        """Tests whether a column's spelling may matter, as a label's or an id's does."""
        flags = (
            getattr(self, flag, None)
            for flag in ("target", "kind", "groups", "id", "sensitive", "photo_id")
        )
        mentioned = key(" ".join(name for value in flags for name in as_list(value)))
        return lambda name: (
            key(name) in mentioned
            and bool(re.search(rf"(?<!\w){re.escape(key(name))}(?!\w)", mentioned))
        )


@dataclass(kw_only=True, eq=False, repr=False)
class DataOptions(ReadOptions):
    target: Names = None
    use: Names = None
    drop: Names = None
    keep: Names = None
    kind: Mapping[str, str] | Names = None
    groups: str | None = None
    id: Names = None
    split_by: str | None = None
    sensitive: Names = None
    sequence: Names = None
    time: str | None = None


def as_list(value: Names | float) -> list[str]:
    """A flag's value as a list, whether it was given once or several times."""
    if value is None:
        return []
    many = isinstance(value, Iterable) and not isinstance(value, str)
    return [str(item) for item in (value if many else [value])]  # type: ignore[union-attr]

from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import Any, ClassVar, dataclass_transform

from rarebird.arrays import Matrix, Rows


@dataclass_transform(frozen_default=True, eq_default=False)
class Record:
    """A frozen dataclass that a model file can hold, under the stable name given by `stored_as`."""

    by_name: ClassVar[dict[str, type[Record]]] = {}
    stored_as: ClassVar[str]

    def __init_subclass__(cls, stored_as: str | None = None, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        dataclass(cls, frozen=True, eq=False, repr=False)
        if stored_as:
            cls.stored_as = stored_as
            Record.by_name[stored_as] = cls

    def parts(self) -> Iterator[Record]:
        """This record and all those inside it."""
        yield self
        for value in (getattr(self, field.name) for field in fields(self)):  # type: ignore[arg-type]
            for item in value if isinstance(value, tuple) else (value,):
                if isinstance(item, Record):
                    yield from item.parts()

    def check(self) -> None:
        """Raise ValueError if the fields, as read from a file, do not fit together."""


class Form(Record):
    """A record that maps rows to rows, each independently of the others."""

    def apply(self, X: Rows) -> Matrix:
        raise NotImplementedError


def require(condition: object, problem: str) -> None:
    if not condition:
        raise ValueError(problem)

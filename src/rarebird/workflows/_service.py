"""A loaded model that answers for rows as a form or another program gives them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from rarebird.data.cells import MISSING_WORDS, NO_NUMBER_WORDS
from rarebird.data.columns import Column, apply_columns
from rarebird.data.options import ReadOptions
from rarebird.data.privacy import FEW_LEVELS
from rarebird.data.readers._memory import to_cells
from rarebird.data.table import Table
from rarebird.errors import RarebirdError, count, listing
from rarebird.spelling import key
from rarebird.study.model import AnyModel
from rarebird.workflows._predict import predict

Cell = str | float | bool | None


@dataclass(frozen=True)
class Field:
    name: str
    kind: str
    #: A category's values, if they are few.
    choices: list[str]
    typical: str


@dataclass(frozen=True)
class Label:
    name: str
    classes: list[str]
    positive: str
    threshold: float | None
    #: Whether a fair rule decides instead.
    fair: bool


@dataclass(frozen=True)
class Service:
    model: AnyModel

    @cached_property
    def _columns(self) -> list[Column]:
        schema = self.model.schema
        groups = [own.column for own in schema.sensitive if self.model.each[0].needs_groups]
        return list({own.name: own for own in (*schema.columns, *groups)}.values())

    @property
    def fields(self) -> list[Field]:
        """What one case needs. None, where a case is several rows of a long file."""
        if self.model.schema.long is not None:
            return []
        return [
            Field(
                own.name,
                own.kind,
                list(own.levels) * (len(own.levels) <= FEW_LEVELS),
                _typical(own),
            )
            for own in self._columns
        ]

    @property
    def labels(self) -> list[Label]:
        return [
            Label(
                m.target.name,
                list(m.target.classes),
                m.target.classes[m.positive],
                m.threshold,
                bool(m.fair),
            )
            for m in self.model.each
        ]

    def table(
        self,
        rows: Sequence[Mapping[str, Cell]],
        folder: Path | None = None,
        photos: Sequence[tuple[str, str]] = (),
    ) -> Table:
        """`photos` are paths within `folder`, each with the name by which a row may ask for it.

        If no row does, they go to the rows in order.
        """
        images = [own.name for own in self._columns if own.kind == "image"]
        if photos and not images:
            raise RarebirdError("This model takes no photos.")
        if (
            images
            and not photos
            and (
                len(images) == len(self._columns) or any(row.get(n) for row in rows for n in images)
            )
        ):
            raise RarebirdError(
                f"{listing(images)} is a photo, so upload it as multipart/form-data. Paths are not "
                "read."
            )
        rows = [dict(row) for row in rows] or [{} for _ in photos]
        if not rows:
            raise RarebirdError('There are no rows. Send {"rows": [{column: value}]}.')
        if photos:
            _attach(rows, images, photos)
        names = list(dict.fromkeys(name for row in rows for name in row))
        table = Table.of(
            names,
            (self._cells(name, [row.get(name) for row in rows]) for name in names),
            name="the request",
        )
        table.n_rows = len(rows)
        table.photos = dict.fromkeys(images, folder) if folder and photos else {}
        return table

    def _cells(self, name: str, values: list[Cell]) -> Any:
        """A number stays one, even beside text, whose decimal mark is the training file's."""
        column = self._measured.get(key(name))
        loose = [
            n
            for n, own in enumerate(values)
            if own is not None and (type(own) in (str, bool) or (column and column.kind == "date"))
        ]
        if column and loose:
            read = self._read(column, {n: str(values[n]) for n in loose})
            if len(loose) < sum(own is not None for own in values):
                return to_cells(pd.Series([read.get(n, own) for n, own in enumerate(values)]))
        if all(own is None for own in values):
            return pa.nulls(len(values), pa.large_string())
        return to_cells(values)

    @cached_property
    def _measured(self) -> dict[str, Column]:
        columns = [own for own in self._columns if own.kind in ("number", "date")]
        long = self.model.schema.long
        mark = next(
            (own.convention for own in columns if own.kind == "number" and own.convention), None
        )
        columns += [Column(name, "number", mark) for name in (long.measures if long else ())]
        return {key(own.name): own for own in columns}

    def _read(self, column: Column, texts: dict[int, str]) -> dict[int, Any]:
        """In a file, one bad cell must not stop the rest. In a request, it is a mistake."""
        options = self.model.schema.options(ReadOptions())
        table = Table.of([column.name], [to_cells([*texts.values()])])
        values = apply_columns(table, [column], [column.name], options).values[column.name]
        blanks = {"", *MISSING_WORDS, *NO_NUMBER_WORDS, *map(key, self.model.schema.missing)}
        for (n, text), blank in zip(texts.items(), pd.isna(values), strict=True):
            if blank and key(text) not in blanks:
                raise RarebirdError(
                    f"{column.name!r} needs a {column.kind}, but row {n + 1} has "
                    f"{listing([text])}. Use null for a value that is not known."
                )
        return dict(zip(texts, values, strict=True))

    def predict(self, data: Any, **reading: Any) -> pd.DataFrame:
        few = isinstance(data, Table) and not data.photos
        return predict(self.model, data, jobs=1 if few else None, **reading)


def _attach(
    rows: list[dict[str, Cell]], images: list[str], photos: Sequence[tuple[str, str]]
) -> None:
    if not any(row.get(name) for row in rows for name in images):
        if len(rows) != len(photos):
            raise RarebirdError(
                f"There are {count(len(rows), 'row')} and {count(len(photos), 'photo')}. Give "
                f"each row its photo's file name, in {images[0]!r}."
            )
        for row, (path, _) in zip(rows, photos, strict=True):
            row[images[0]] = path
        return
    for row, name in ((row, name) for row in rows for name in images if row.get(name)):
        found = [path for path, called in photos if called == row[name]]
        if len(found) != 1:
            raise RarebirdError(
                f"{count(len(found), 'upload')} are called {listing([row[name]])}, and a row "
                "needs one."
            )
        row[name] = found[0]


def _typical(column: Column) -> str:
    if not isinstance(column.typical, float):
        return column.typical or ""
    return f"{column.typical:.6g}" if column.kind == "number" else ""

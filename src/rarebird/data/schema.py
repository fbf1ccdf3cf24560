"""What a model expects of new data."""

from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any

import numpy as np
import pandas as pd

from rarebird.arrays import Rows
from rarebird.data.columns import Column, apply_columns, missing_codes
from rarebird.data.dates import as_datetimes
from rarebird.data.images import holds_photos
from rarebird.data.long import Long
from rarebird.data.options import DataOptions, Names, ReadOptions, as_list
from rarebird.data.readers import read_table
from rarebird.data.sensitive import Attribute, read_groups
from rarebird.data.table import Table
from rarebird.errors import RarebirdError, count, listing, suggest
from rarebird.findings import Finding
from rarebird.forms import Record, Sequences


class Schema(Record, stored_as="schema"):
    #: The columns that the model uses. Empty if it takes a sparse matrix.
    columns: tuple[Column, ...]
    #: All the columns beside the target that it was given, for matching an array by position.
    inputs: tuple[str, ...]
    width: int
    named: bool
    missing: tuple[str, ...] = ()
    ids: tuple[str, ...] = ()
    groups: str | None = None
    sensitive: tuple[Attribute, ...] = ()
    sequences: Sequences | None = None
    long: Long | None = None

    @property
    def kinds(self) -> dict[str, str]:
        periods = set(self.sequences.names if self.sequences else ())
        return {own.name: "sequence" if own.name in periods else own.kind for own in self.columns}

    def options(self, options: ReadOptions) -> ReadOptions:
        """The reading flags, with the missing codes of training added."""
        return replace(options, missing=[*self.missing, *missing_codes(options)])

    def read(
        self,
        source: Any,
        options: ReadOptions,
        *named: Names,
        every_row: bool = False,
        labels: Sequence[str] = (),
    ) -> Table:
        """Read new data, leaving its categories, ids, groups and the `named` columns as typed."""
        typed = [*(column.name for column in self.columns if column.kind != "number"), *self.ids]
        typed += [name for names in (self.groups, labels, *named) for name in as_list(names)]
        flags = {flag.name: getattr(options, flag.name) for flag in fields(ReadOptions)}
        typed += [own.column.name for own in self.sensitive]
        every_row = every_row and self.long is None
        table = read_table(source, DataOptions(**flags, id=typed), every_row=every_row)
        return table if self.long is None else self.long.widen(table, self.options(options), labels)

    def groups_in(self, table: Table, options: ReadOptions, *, needed: bool) -> pd.DataFrame | None:
        """Each row's group in those sensitive columns that the table has."""
        there = [own for own in self.sensitive if needed or table.find(own.column.name)]
        cure = "Its fair rule goes by group; --fair-blind makes one that does not."
        sources = self._sources(table, [own.column.name for own in there], cure) if there else []
        return read_groups(table, there, self.options(options), sources)

    def features(self, table: Table, options: ReadOptions) -> tuple[Rows, list[Finding]]:
        """Read a new table as the training table was read."""
        if not self.columns:
            return self._matrix(table), []
        if table.matrix is not None:
            self._check_width(table.matrix.shape[1])
            table = read_table(table.matrix.toarray(), options)
        names, cure = [own.name for own in self.columns], "Add what is missing, even if left blank."
        sources = self._sources(table, names, cure)
        parsed = apply_columns(table, self.columns, sources, self.options(options))
        return parsed.frame(parsed.columns), table.findings + parsed.findings

    def _matrix(self, table: Table) -> Rows:
        from scipy import sparse

        matrix = table.matrix
        if matrix is None:
            columns = [Column(name, "number") for name in table.columns]
            parsed = apply_columns(table, columns, list(table.columns), ReadOptions())
            matrix = sparse.csr_matrix(parsed.frame(parsed.columns).fillna(0), dtype="f4")
        self._check_width(matrix.shape[1])
        return matrix

    def _check_width(self, width: int) -> None:
        if width != self.width:
            raise RarebirdError(
                f"X has {width} features, but Classifier is expecting {self.width} "
                "features as input."
            )

    def _sources(self, table: Table, names: list[str], cure: str) -> list[str]:
        found = {name: table.find(name) for name in names}
        images = [own.name for own in self.columns if own.kind == "image" and own.name in found]
        if len(images) == 1 and (table.photos or not found[images[0]]):
            paths = [*table.photos] or [n for n in table.columns if holds_photos(table, n)]
            found[images[0]] = paths[0] if len(paths) == 1 else None

        if not table.named or not (self.named or all(found.values())):
            self._check_width(len(table.columns))
            by_position = dict(zip(self.inputs, table.columns, strict=True))
            return [by_position[name] for name in found]
        if absent := [name for name, source in found.items() if source is None]:
            spare = [name for name in table.columns if name not in found.values()]
            hint = suggest(absent[0], spare) if spare else ""
            if absent[0] in images:
                hint, cure = "", "Give a column of paths to photos, or --photos and --photo-id."
            raise RarebirdError(
                f"The model needs {count(len(absent), 'column')} that {table.name} lacks: "
                f"{listing(absent)}. " + (hint if hint.startswith("Did") else cure)
            )
        return [str(source) for source in found.values()]

    def typical_row(self) -> Rows:
        """One row of each column's median or commonest value."""
        if not self.columns:
            from scipy import sparse

            return sparse.csr_matrix((1, self.width), dtype="f4")
        numbers = {own.name: own.typical for own in self.columns if own.kind == "number"}
        others = {
            own.name: as_datetimes(np.array([own.typical], float))
            if own.kind == "date"
            else pd.Series([own.typical], dtype=object)
            for own in self.columns
            if own.kind != "number"
        }
        first = pd.DataFrame(np.array([[*numbers.values()]], float), columns=list(numbers))
        return pd.concat([first, pd.DataFrame(others)], axis=1)[[own.name for own in self.columns]]

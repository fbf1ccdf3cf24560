"""The photos that `pretrain` learns from, with any labels and groups."""

import hashlib
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rarebird.arrays import Ints
from rarebird.data.images import holds_photos, read_photos
from rarebird.data.options import DataOptions
from rarebird.data.prepare import group_codes, groups_column, metadata_of
from rarebird.data.readers import read_table
from rarebird.data.readers._photos import CLASS, FOLDER
from rarebird.data.table import Table
from rarebird.errors import RarebirdError, count
from rarebird.findings import Finding
from rarebird.workflows._for_pretraining import photo_prints, repeats


@dataclass(eq=False)
class PhotoSet:
    name: str
    frame: pd.DataFrame
    #: Each photo's label or folder, or "".
    labels: Any
    groups: Ints | None
    metadata: pd.DataFrame
    findings: list[Finding]
    every: pd.Series

    @classmethod
    def read(
        cls, source: Any, options: DataOptions, trainer: Any, beside: PhotoSet | None = None
    ) -> PhotoSet:
        """`beside` leaves out any that repeat its photos, those of its test folder too."""
        table = read_table(source, options)
        findings = list(table.findings)
        if not (
            column := next((name for name in table.columns if holds_photos(table, name)), None)
        ):
            raise RarebirdError(
                f"{table.name} has no photos. To pretrain on a table's rows, use `rarebird fit "
                "--pretrain`."
            )
        photos = read_photos(table, column, table.columns[column], findings)
        kept, labels = photos.notna().to_numpy(copy=True), _labels(table, options.target)
        if table.held is not None:
            tested = table.held.copy()
            tested[~tested] = repeats(photos[~tested], photos[tested])
            kept &= ~tested
            message = (
                f"Left out {count(int(tested.sum()), 'photo')} in the test folder or copied from "
                "it, so that they can still test the encoder."
            )
            findings.append(Finding("skipped-files", None, message))
        if beside and (again := kept & repeats(photos, beside.every)).any():
            kept &= ~again
            left = count(int(again.sum()), "photo")
            message = f"Left out {left} of {table.name} that {beside.name} has too."
            findings.append(Finding("unlabelled-pool", None, message))
        if trainer.labelled:
            kept &= labels != ""
            if len(set(labels[kept])) < 2:
                raise RarebirdError(
                    f"{trainer.title} learns from labels, and needs two classes or more: a "
                    "subfolder for each, or a table's --target. simclr needs none."
                )
        name = (
            groups_column(table, options.groups)
            if options.groups
            else FOLDER
            if table.of_photos and FOLDER in table.columns
            else None
        )
        groups = group_codes(table, name, findings)[kept] if name else None
        metadata = metadata_of(
            table, [name for name in trainer.metadata_columns if table.find(name)]
        )
        frame = photos[kept].reset_index(drop=True).to_frame("photo")
        return cls(table.name, frame, labels[kept], groups, metadata[kept], findings, photos)

    @property
    def digest(self) -> str:
        about = self.metadata.assign(
            **{
                " photo": photo_prints(self.frame["photo"]),
                " label": self.labels,
                " group": self.groups,
            }
        )
        return hashlib.sha256(pd.util.hash_pandas_object(about, index=False).to_numpy()).hexdigest()


def _labels(table: Table, target: Any) -> Any:
    name = table.require(target, "--target") if target else CLASS if table.of_photos else None
    return np.array(metadata_of(table, [name or ""]).iloc[:, 0].fillna(""), object)

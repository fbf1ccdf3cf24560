"""What pretraining needs beside the labelled rows, and its guards against leaks."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from rarebird.arrays import Flags, Ints, Rows
from rarebird.data.checks import fingerprints, group_prints
from rarebird.data.columns import Column
from rarebird.data.dataset import Dataset
from rarebird.data.images import nearly_among
from rarebird.data.prepare import metadata_of
from rarebird.data.table import Table
from rarebird.data.unlabelled import Unlabelled
from rarebird.encoders import EncoderFile
from rarebird.errors import RarebirdError, count
from rarebird.photos import photo_columns
from rarebird.study.recipe import Recipe
from rarebird.workflows._options import RunOptions
from rarebird.workflows._setup import Setup


def prepare_pretraining(setup: Setup, options: RunOptions, recipes: Sequence[Recipe]) -> None:
    """Give the datasets their metadata and unlabelled rows, and refuse what cannot work."""
    steps = dict.fromkeys(step for recipe in recipes for step in recipe.steps)
    for model in {
        value for step in steps for key, value in step.arguments if key in ("model", "teacher")
    }:
        _refuse_taught(setup, model)
    methods = [step.make() for step in steps if step.slot == "pretrain"]
    data, more = setup.data, options.unlabelled is not None
    for method in methods:
        photos = bool(photo_columns(data.features))
        method.check_inputs(photos=photos, groups=data.groups is not None, unlabelled=more)
    if more and all(method.labelled for method in methods):
        raise RarebirdError(
            "--unlabelled is for a --pretrain method that needs no labels, such as simclr."
        )
    names = list(dict.fromkeys(name for method in methods for name in method.metadata_columns))
    for name in names:
        setup.table.require(name, "--pretrain")
    metadata = metadata_of(setup.table, names) if names else None
    pool = _unlabelled(setup, options, names) if more else None
    for own in (data, setup.labelled):
        own.metadata, own.unlabelled = None if metadata is None else metadata.iloc[own.rows], pool


def photo_prints(photos: pd.Series) -> Ints:
    return fingerprints(photos.to_frame("photo"), {"photo": Column("photo", "image")})


def _refuse_taught(setup: Setup, model: object) -> None:
    if (saved := EncoderFile.at(model)) is None or not len(saved.taught):
        return

    setup.taught = np.union1d(setup.taught, saved.taught)

    def known(data: Dataset) -> int:
        each = (photo_prints(data.features[name]) for name in photo_columns(data.features))
        return sum(int(np.isin(own, saved.taught).sum()) for own in each)

    scored = setup.data if setup.held is None else setup.labelled.take(setup.held)
    if seen := known(scored if setup.new is None else setup.new.labelled):
        raise RarebirdError(
            f"The encoder {model} was taught the labels of {count(seen, 'photo')} on which this "
            f"run would be scored. Use --pretrain {saved.method}, which learns in each fold from "
            "its training rows alone, or score on other photos with --test."
        )
    if seen := known(setup.data):
        message = (
            f"The encoder {model} was taught the labels of {count(seen, 'training photo')}, so "
            "they look easier than new ones to the calibration and the threshold. The scores "
            f"stand, but --pretrain {saved.method} may give better ones."
        )
        setup.data.note("seen-in-training", None, message)


def _unlabelled(setup: Setup, options: RunOptions, metadata: list[str]) -> Unlabelled:
    data, schema = setup.data, setup.schema
    # The flags that join photos to a table's rows are about that table alone.
    reading = replace(options, photos=None, photo_id=None, sheet=None)
    table = schema.read(options.unlabelled, reading)
    if photos := photo_columns(data.features)[:1]:  # A network for photos needs no other column.
        there = (own for own in schema.columns if own.name in photos or table.find(own.name))
        schema = replace(schema, columns=tuple(there))
    features, findings = schema.features(table, reading)
    data.findings += [replace(own, message=f"In {table.name}: {own.message}") for own in findings]
    left_out = _copies(setup, features, photos)
    if photos:
        blank = data.features.iloc[:0].reindex(features.index)
        features = pd.DataFrame({name: features.get(name, blank[name]) for name in blank})
    groups, tied, tested = _groups(setup, table)
    kept = np.flatnonzero(~(left_out | tested))
    if not len(kept):
        raise RarebirdError(
            f"--unlabelled: every row of {table.name} is a labelled row or belongs with a test "
            "row. Give other rows: each fold's own training rows are used anyway."
        )
    message = f"Pretraining also had {count(len(kept), 'unlabelled row')} from {table.name}."
    if left := table.n_rows - len(kept):
        message += (
            f" It left out {left:,} that repeated a labelled row or shared a test row's group."
        )
    if tied[kept].any():
        message += " Those of a group were used only where that group was trained on."
    elif data.groups is not None and not table.find(schema.groups or ""):
        message += f" They have no {data.groups_column!r}: check that none is a labelled row's."
    data.note("unlabelled-pool", None, message)
    return Unlabelled(features, groups, tied, metadata_of(table, metadata)).take(kept)


def _copies(setup: Setup, features: Rows, photos: list[str]) -> Flags:
    """The rows that repeat a labelled one, which may be a test row, or that have no photo."""
    known = [setup.labelled.features, *([] if setup.new is None else [setup.new.features])]
    if not photos:
        prints = [fingerprints(own, setup.data.columns) for own in known]
        return np.isin(fingerprints(features, setup.data.columns), np.concatenate(prints))
    return repeats(features[photos[0]], pd.concat([each[photos[0]] for each in known]))


def repeats(photos: pd.Series, others: pd.Series) -> Flags:
    """Those that are blank, or are exactly or nearly one of `others`."""
    same = np.isin(photo_prints(photos), photo_prints(others))
    return same | nearly_among(photos, others) | photos.isna().to_numpy()


def _groups(setup: Setup, table: Table) -> tuple[Ints, Flags, Flags]:
    """Each row's group, whether that has labelled rows, and whether it has rows in --test."""
    labelled, name, nobody = setup.labelled, setup.schema.groups, np.zeros(table.n_rows, bool)
    first = 0 if labelled.groups is None else labelled.groups.max() + 1
    alone = first + np.arange(table.n_rows)
    if not name or labelled.groups is None or not (column := table.find(name)):
        return alone, nobody, nobody
    prints = group_prints(table.columns[column])
    theirs = pd.Series(labelled.groups, group_prints(setup.table.columns[name])[labelled.rows])
    shared = theirs[~theirs.index.duplicated()].reindex(prints, fill_value=-1).to_numpy()
    tied, own = (shared >= 0) & (prints > 0), alone.max() + 1 + pd.factorize(prints)[0]
    if setup.new is not None and (tested := setup.new.table.find(name)):
        nobody = (prints > 0) & np.isin(prints, group_prints(setup.new.table.columns[tested]))
    return np.where(tied, shared, np.where(prints > 0, own, alone)), tied, nobody

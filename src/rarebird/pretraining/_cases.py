"""Methods whose pairs are two rows of one patient or case."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from rarebird.arrays import Array, Ints
from rarebird.catalog import split_outside, unbracket
from rarebird.errors import RarebirdError, suggest
from rarebird.neural import ranks
from rarebird.neural.loop import in_batches
from rarebird.neural.student import Student
from rarebird.pretraining._base import Pretrainer
from rarebird.pretraining._momentum import MocoCxr
from rarebird.pretraining._run import Run
from rarebird.pretraining._shared import SimClr
from rarebird.spelling import key

_TRIES = 16


class Partners:
    """Draws for a row another of its group that differs from it in each column of `apart`."""

    def __init__(self, groups: Ints, apart: Ints | None = None) -> None:
        self._groups, self._order = groups, np.argsort(groups, kind="stable")
        self._sizes = np.bincount(groups)
        self._starts = np.cumsum(self._sizes) - self._sizes
        self._apart = np.zeros((len(groups), 0), int) if apart is None else apart

    def _suit(self, rows: Ints, others: Ints) -> Array:
        a, b = self._apart[rows], self._apart[others]
        return (others != rows) & ((a != b) & (a >= 0) & (b >= 0)).all(axis=-1)

    def draw(self, rows: Ints, rng: np.random.Generator) -> Ints:
        """A row that has no such partner is its own."""
        starts, sizes = self._starts[self._groups[rows]], self._sizes[self._groups[rows]]
        tried = self._order[starts + rng.integers(sizes, size=(_TRIES, len(rows)))]
        good = self._suit(rows, tried)
        found = np.where(good.any(axis=0), tried[good.argmax(axis=0), np.arange(len(rows))], rows)
        for n in np.flatnonzero((found == rows) & (sizes > 1)):
            others = self._order[starts[n] : starts[n] + sizes[n]]
            if len(others := others[self._suit(rows[n], others)]):
                found[n] = rng.choice(others)
        return found


class _ByCase(Pretrainer):
    def check_inputs(self, *, photos: bool, groups: bool, unlabelled: bool) -> None:
        super().check_inputs(photos=photos, groups=groups, unlabelled=unlabelled)
        if not groups:
            raise RarebirdError(
                f"{self.title} pairs the rows of one patient or case, so it needs --groups COL. "
                "For `pretrain` on a folder with a subfolder for each case, that is --groups class."
            )

    def _finder(self, run: Run) -> Partners:
        assert run.groups is not None
        return Partners(run.groups)

    def _fetch(self, s: Student, run: Run) -> None:
        s.outside = (self._finder(run),)
        if (s.outside[0].draw(run.rows, s.rng) == run.rows).all():
            self.notes_.append(
                f"{self.title} found no two rows to pair, so it used two views of each row."
            )

    def _partners(self, s: Student, run: Run, rows: Ints) -> Ints:
        return s.outside[0].draw(rows, s.rng)


class MedAug(MocoCxr, _ByCase):
    """MoCo-CXR whose key is another photo of the same patient (Vu et al., 2021).

    It needs `--groups`. The authors' recipe is `same=study`.

    Parameters
    ----------
    same, different : str or None
        Columns, joined by `+`, in which the two must agree or differ. They need not be features. A
        blank does neither.
    """

    same: Any = None
    different: Any = None

    @property
    def metadata_columns(self) -> list[str]:
        return _names(self.same) + _names(self.different)

    def _finder(self, run: Run) -> Partners:
        def codes(given: Any) -> Ints:
            known = {key(str(name)): name for name in run.metadata}
            for name in (name for name in _names(given) if key(name) not in known):
                raise RarebirdError(
                    f"{self.title} finds no column {name!r}. {suggest(name, run.metadata)}"
                )
            found = [pd.factorize(run.metadata[known[key(name)]])[0] for name in _names(given)]
            return np.array(found, int).reshape(-1, len(run.metadata)).T

        same = np.column_stack([np.asarray(run.groups), codes(self.same)])
        alone = np.where((same < 0).any(axis=1), np.arange(len(same)), -1)
        groups = np.unique(np.column_stack([same, alone]), axis=0, return_inverse=True)[1]
        return Partners(groups.ravel(), codes(self.different))


def _names(given: Any) -> list[str]:
    return [] if given is None else [*map(unbracket, split_outside(str(given), r"\+"))]


class Micle(SimClr, _ByCase):
    """After Azizi et al. (2021).

    Ours: SimCLR for half the epochs, and then one pair of rows from each of `--groups`.
    """

    views: str = "usual"
    temperature: float = 0.2

    def _batches(self, run: Run, rng: np.random.Generator, along: float) -> Sequence[Ints]:
        if along < 0.5:
            return super()._batches(run, rng, along)
        rows = rng.permutation(run.rows)
        each = rows[np.sort(np.unique(np.asarray(run.groups)[rows], return_index=True)[1])]
        if len(each) < (least := 2 * ranks.size()):
            raise RarebirdError(f"{self.title} needs {least} cases or more, as negatives.")
        return in_batches(each, run.batch)

    def _partners(self, s: Student, run: Run, rows: Ints) -> Ints:
        return super()._partners(s, run, rows) if s.late else rows

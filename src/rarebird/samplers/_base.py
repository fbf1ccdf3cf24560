"""What all samplers share. A subclass only decides which rows to keep, move and make."""

import warnings
from collections.abc import Sequence
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy import sparse

from rarebird.arrays import Floats, Ints, Rows, take_rows
from rarebird.errors import RarebirdError, RarebirdWarning, count
from rarebird.method import FLAG, FRACTION, Method, among, generator
from rarebird.samplers._groups import as_groups, class_by_group
from rarebird.samplers._job import Job, Stuck
from rarebird.samplers._space import Made, Space
from rarebird.samplers._sparse import MOVABLE, SparseSpace


class Sampler(Method):
    """Resamples a pandas or polars frame, an array, sequences or a sparse matrix.

    The rows come back in the form and types that they were given in: those kept, in their order,
    and then the new ones. Sequences are an array of (rows, periods, measures).

    Parameters
    ----------
    by : "class", "group" or "auto"
        With "group", each pair of a class and a `sensitive` group is balanced as a class would be.
        "auto" does that if groups are given.

    Attributes
    ----------
    sensitive_ : frame or None
        The groups of the rows returned.
    weights_ : array or None
        What each row's weight is to be multiplied by.
    sample_indices_ : array
        For each row returned, the row given that it is, or is most like.
    synthetic_ : array of bool
        Which rows were added or moved.
    n_real_ : int
        How many rows, from the first, are rows given (perhaps moved) rather than added.
    notes_ : list of str
        Where the method had to depart from its settings. `fit_resample` warns of each.
    """

    by: str = "class"
    random_state: Any = None

    _rules = {"by": among("class", "group", "auto")}
    asks = ("sensitive",)

    #: Whether the method computes with whole rows, rather than mixing two.
    _dense: ClassVar[bool] = False
    #: Whether `y` may have a column for each of several labels.
    multilabel: ClassVar[bool] = False

    def _plan(self, job: Job) -> None:
        raise NotImplementedError

    def serves_all_labels(self, X: Any) -> bool:
        return self.multilabel

    def _ruler(self, y: Ints) -> Ints | slice | None:
        """The rows by whose spread the numbers are scaled."""
        return slice(None) if getattr(self, "scale", True) else None

    def fit(self, X: Rows, y: Any, sensitive: Any = None) -> Self:
        self.fit_resample(X, y, sensitive)
        return self

    def fit_resample(self, X: Rows, y: Any, sensitive: Any = None) -> tuple[Rows, Any]:
        y = y if isinstance(y, pd.Series | pd.DataFrame) else _as_array(y)
        codes, names = self._coded(y)
        rows = _as_rows(X)
        if rows.shape[0] != len(codes):
            raise RarebirdError(f"X has {count(rows.shape[0], 'row')}, but y has {len(codes):,}.")
        new_rows, new_codes = self.resample(rows, codes, names, as_groups(sensitive, len(codes)))
        for note in self.notes_:
            warnings.warn(note, RarebirdWarning, stacklevel=2)
        like = self.sample_indices_
        if codes.ndim == 1:  # A vote may have given a row another class than its parent's.
            like = np.unique(codes, return_index=True)[1][new_codes]
        new_y = take_rows(y, like)
        new_y = new_y.reset_index(drop=True) if hasattr(y, "iloc") else new_y
        if codes.ndim == 2 and isinstance(y, pd.DataFrame):
            new_y = pd.DataFrame(new_codes, columns=y.columns).astype(y.dtypes)
        elif codes.ndim == 2:
            new_y = new_codes.astype(y.dtype)
        return _like(X, new_rows), new_y

    def _coded(self, y: Any) -> tuple[Ints, list[str]]:
        if y.ndim == 2 and y.shape[1] > 1:
            if not self.multilabel or not np.isin(np.asarray(y), (0, 1)).all():
                raise RarebirdError(
                    "y has several columns. Only 'mlsmote' takes that, with 0 or 1 in each."
                )
            return np.asarray(y, int), [str(n) for n in getattr(y, "columns", range(y.shape[1]))]
        codes, classes = pd.factorize(np.asarray(y).ravel(), sort=True)
        if (codes < 0).any():
            raise RarebirdError("y has blanks. Leave out the rows that have no label.")
        if len(classes) < 2:
            raise RarebirdError("A sampler needs two or more classes, but y has one class or none.")
        if classes.dtype.kind == "f" and (classes % 1).any():
            raise RarebirdError("y is continuous. Make classes of it first, such as y < 10.")
        return codes, [str(label) for label in classes]

    def resample(
        self, X: Rows, y: Ints, names: Sequence[str], sensitive: pd.DataFrame | None = None
    ) -> tuple[Rows, Ints]:
        """`fit_resample` for a frame or a matrix whose classes `names` are numbered from 0."""
        self.check_parameters()
        if self.by == "group" and (sensitive is None or y.ndim > 1):
            raise RarebirdError(f"{self.title} by group needs --sensitive, and a single label.")
        if self.by == "class" or sensitive is None or y.ndim > 1:
            rows, labels = self._resample(X, y, names)
            self.sensitive_ = None if sensitive is None else sensitive.iloc[self.sample_indices_]
        else:
            rows, labels = self._resample_by_group(X, y, names, sensitive)
        return rows, labels

    def _resample_by_group(
        self, X: Rows, y: Ints, names: Sequence[str], sensitive: pd.DataFrame
    ) -> tuple[Rows, Ints]:
        rows, _ = self._resample(X, *class_by_group(y, names, sensitive))
        self.sensitive_ = sensitive.iloc[self.sample_indices_]
        return rows, y[self.sample_indices_]

    def _resample(self, X: Rows, y: Ints, names: Sequence[str]) -> tuple[Rows, Ints]:
        self.weights_: Floats | None = None
        job = Job(y, names, generator(self.random_state), partial(self._space, X, y))
        try:
            self._plan(job)
        except RarebirdError as error:
            raise RarebirdError(f"{self.title} cannot resample these rows: {error}") from error
        if self._dense and sparse.issparse(X) and X.shape[1] > MOVABLE and job.made:
            job.notes.append(
                f"it needs dense rows, so it works on the {MOVABLE} most often filled columns "
                "and copies the others from each seed."
            )
        self.notes_ = [f"In {self.title}, {note}" for note in job.notes]
        moved = [job.moved] if job.moved else []
        still = job.keep.copy()
        still[job.moved.seeds if job.moved else []] = False
        kept, parts = np.flatnonzero(still), [*moved, *job.made]
        source = np.concatenate([kept, *(made.donors for made in parts)])
        if any(made.gaps is not None or made.places is not None for made in parts):
            rows = job.space.build(kept, parts, job.rng)
        else:
            rows = take_rows(X, source)
        synthetic = np.arange(len(source)) >= len(kept)
        self.n_real_ = real = int(job.keep.sum())
        if moved:  # back to their places among the real rows
            order = np.r_[np.argsort(source[:real]), real : len(source)]
            rows, source, synthetic = take_rows(rows, order), source[order], synthetic[order]
        self.sample_indices_, self.synthetic_ = source, synthetic
        labels = y[source] if job.labels is None else np.vstack([y[kept], job.labels])
        return rows.reset_index(drop=True) if hasattr(rows, "iloc") else rows, labels

    def _space(self, X: Rows, y: Ints) -> Space | SparseSpace:
        if not sparse.issparse(X):
            return Space(X, y if y.ndim == 1 else np.zeros(len(y), int), self._ruler(y))
        if not np.isfinite(X.data).all():
            raise RarebirdError("a sparse matrix cannot hold NaN or infinity. Fill them in.")
        return SparseSpace(X, dense=self._dense)


class OverSampler(Sampler):
    """Grows each smaller class in turn, largest first. A subclass supplies `_grow`.

    Parameters
    ----------
    ratio : float
        Each class ends with at least this share of the largest one's rows.
    """

    ratio: float = 1.0

    _rules = {"ratio": FRACTION}

    def _grow(self, job: Job, rows: Ints, n: int) -> Made:
        """`n` new rows for the class that has `rows`. It may raise `Stuck`."""
        raise NotImplementedError

    def _plan(self, job: Job) -> None:
        wanted = round(self.ratio * int(job.counts.max())) - job.counts
        stuck = []
        for label in np.argsort(-job.counts, kind="stable"):
            if wanted[label] > 0 and job.counts[label]:
                try:
                    job.made.append(self._grow(job, job.rows_of(label), int(wanted[label])))
                except Stuck as why:
                    stuck.append(f"class {job.names[label]!r} cannot be grown, as {why}")
        if stuck and not job.made:
            raise RarebirdError(stuck[0])
        job.notes += stuck
        if not job.made:
            job.notes.append(BALANCED)


class Synthesizer(OverSampler):
    """An oversampler that measures distances.

    Parameters
    ----------
    scale : bool
        Measure each column of numbers in its standard deviations, so that its unit has no say.
        A sparse matrix is never scaled.
    """

    scale: bool = True

    _rules = {"scale": FLAG}

    def _plan(self, job: Job) -> None:
        super()._plan(job)
        for made in job.made:
            rows = job.rows_of(job.y[made.seeds[0]])
            if (
                made.gaps is not None
                and not abs(job.points[rows[1:]] - job.points[rows[:-1]]).sum()
            ):
                name = job.names[job.y[rows[0]]]
                job.notes += [f"the rows of class {name!r} are all alike."] * (len(rows) > 1)


BALANCED = "nothing was changed, as the classes are already as balanced as was asked."


def _as_array(values: Any) -> Any:
    return values.toarray() if sparse.issparse(values) else np.asarray(values)


def _is_polars(X: Any) -> bool:
    return hasattr(X, "to_pandas") and hasattr(X, "cast") and hasattr(X, "with_columns")


def _as_rows(X: Any) -> Rows:
    if sparse.issparse(X):
        return sparse.csr_matrix(X)
    if isinstance(X, pd.DataFrame):
        return X
    if _is_polars(X):
        return X.to_pandas()
    cells = np.asarray(X)
    if cells.ndim < 2 or not cells.size:
        raise RarebirdError("X needs a row for each case, with one or more columns.")
    if cells.dtype.kind in "fiub":
        return cells.reshape(len(cells), -1)
    cells = np.asarray(X, dtype=object) if isinstance(X, list) else cells
    return pd.DataFrame(cells.reshape(len(cells), -1)).infer_objects()


def _like(X: Any, rows: Rows) -> Rows:
    if sparse.issparse(X):
        return type(X)(rows)
    if isinstance(X, pd.DataFrame):
        return rows
    if _is_polars(X):
        return type(X)(rows).cast(X.schema)
    cells = rows.to_numpy(getattr(X, "dtype", object)) if hasattr(rows, "iloc") else rows
    return cells.reshape(len(cells), *np.shape(X)[1:])

from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import ndtri
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from rarebird.arrays import Floats, Ints, Matrix, Rows, as_numbers, rounded
from rarebird.data.frames import is_prose, named_table
from rarebird.forms import CategoryCode, ColumnEncoding, DateCode, Form, NumberCode, Scale
from rarebird.method import Method, generator, whole
from rarebird.photos import is_photos

_KNOTS = 48
_SAMPLE = 20_000  # rows that are enough to place the knots
_SMOOTHING = 10.0  # rows of the overall class shares mixed into each level's own
_INNER_FOLDS = 5
_RATED_CLASSES = 16
_DAY = 86_400


class ColumnEncoder(TransformerMixin, Method):
    """Put numbers, dates and categories on one scale that suits trees and linear models alike.

    A number becomes the mean of its z-score and its normal score, which tames skew and outliers
    and keeps its order. A blank is flagged. A date also gives its place in the year, week and day.
    A category is one-hot encoded for its commonest levels; if it has more, each level also gets
    its class rates, worked out for each training row from other rows. A sparse matrix is only
    scaled. Free text is ignored: see `NgramEncoder`.

    Parameters
    ----------
    levels : int
        The most levels of one category that get a column of their own.

    Examples
    --------
    >>> frame = pd.DataFrame({"age": [30, None, 50], "sex": ["f", "m", "f"]})
    >>> ColumnEncoder().fit_transform(frame, [0, 1, 0]).shape
    (3, 4)
    """

    levels: int = 32
    random_state: Any = None

    _rules = {"levels": whole(1)}

    def fit(self, X: Rows, y: Any = None) -> Self:
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: Rows, y: Any = None) -> Matrix:
        self.check_parameters()
        X = self._checked(X, reset=True)
        self.form_: Form
        if sparse.issparse(X):
            largest = abs(X).max(axis=0).toarray().ravel()
            self.form_ = Scale(1 / np.where(largest > 0, largest, 1))
            return self.form_.apply(X)
        classes = None if y is None else np.unique(np.asarray(y), return_inverse=True)[1].ravel()
        rng = generator(self.random_state)
        codes: dict[str, Form] = {}
        blocks = []
        for name, values in X.items():
            if values.dtype.kind in "fiu":
                if code := _number_code(values.to_numpy(float, na_value=np.nan)):
                    codes[name] = code
            elif encoded := self._encode(values, classes, rng):
                codes[name] = encoded[0]
                blocks.append(encoded[1].astype(np.float32, copy=False))
        self.form_ = ColumnEncoding(tuple(codes), tuple(codes.values()))
        return self.form_.join(X, blocks)

    def serves_all_labels(self, X: Rows) -> bool:
        """The labels matter only to the class rates of a category with many levels."""
        others = X.select_dtypes(exclude=["number", "datetime"]) if hasattr(X, "iloc") else {}
        return all(
            is_prose(others[n]) or is_photos(others[n]) or others[n].nunique() <= self.levels
            for n in others
        )

    def transform(self, X: Rows) -> Matrix:
        check_is_fitted(self)
        X = self._checked(X, reset=False)
        if isinstance(self.form_, ColumnEncoding) and sparse.issparse(X):
            X = self._checked(X.toarray(), reset=False)
        return self.form_.apply(X)

    def _checked(self, X: Rows, *, reset: bool) -> Rows:
        return named_table(self, X, reset=reset, accept_sparse="csr")

    def _encode(
        self, values: pd.Series, y: Ints | None, rng: np.random.Generator
    ) -> tuple[Form, Matrix] | None:
        """The code of a column other than numbers and its training rows, if it is of use."""
        if values.dtype.kind == "M":
            code = _date_code(as_numbers(values))
            return None if code is None else (code, code.apply(values))
        if is_photos(values):
            return self._encode_photos(values, rng)
        if is_prose(values):
            return self._encode_text(values, y)
        return self._encode_category(values, y, rng)

    def _encode_photos(
        self, values: pd.Series, rng: np.random.Generator
    ) -> tuple[Form, Matrix] | None:
        return None

    def _encode_text(self, values: pd.Series, y: Ints | None) -> tuple[Form, Matrix] | None:
        return None

    def _encode_category(
        self, values: pd.Series, y: Ints | None, rng: np.random.Generator
    ) -> tuple[Form, Floats] | None:
        codes, seen = pd.factorize(values)
        rows = np.bincount(codes + 1, minlength=len(seen) + 1)
        blanks, rows = rows[0], rows[1:]
        if len(seen) + bool(blanks) < 2:
            return None
        many = len(seen) > self.levels
        names = np.array([str(value) for value in seen.tolist()], dtype=object)
        order = np.lexsort((names, -rows))
        order = order[rows[order] >= (3 if many else 1)]
        hot = np.arange(min(len(order), self.levels))
        hot = np.append(hot, [len(order) + 1] * bool(blanks)).astype(int)
        table = np.zeros((len(order) + 2, len(hot)), np.float32)
        table[hot, np.arange(len(hot))] = np.sqrt(2)
        code = CategoryCode.of(names[order].tolist(), table)
        position = code.positions(values)
        if not many or y is None:
            return code, table[position]
        size = len(table)
        fold = rng.integers(_INNER_FOLDS, size=len(y))
        own = np.zeros((len(y), _class_rates(position, y, fold >= 0, size).shape[1]))
        for k in range(_INNER_FOLDS):
            own[fold == k] = _class_rates(position, y, fold != k, size)[position[fold == k]]
        rated = np.hstack([table, _class_rates(position, y, fold >= 0, size)], dtype=np.float32)
        return replace(code, table=rated), np.hstack([table[position], own])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


def _number_code(values: Floats, *, dates: bool = False) -> NumberCode | None:
    filled = values[np.isfinite(values)]
    blanks = len(filled) < len(values)
    if not len(filled) or (np.ptp(filled) == 0 and not blanks):
        return None
    sample = np.sort(filled[:: max(1, len(filled) // _SAMPLE)])
    # Knots are evenly spaced in normal scores, so that the tails get their share.
    knots = np.unique(sample[(_QUANTILES * (len(sample) - 1)).round().astype(int)])
    ranks = np.searchsorted(sample, knots, "left") + np.searchsorted(sample, knots, "right")
    scores = ndtri(ranks / (2 * len(sample)))
    knots, scores = _blurred(knots, scores, np.ptp(knots) / 50 if dates else 0.0)
    scores /= np.interp(sample, knots, scores).std() or 1.0
    mean = filled.mean() if np.ptp(filled) else knots[0]
    return NumberCode(knots, scores, float(mean), float(filled.std() or 1.0), blanks)


def _blurred(knots: Floats, scores: Floats, least: float) -> tuple[Floats, Floats]:
    """Round each knot to about the distance between its neighbours, and to `least` or coarser.

    A quantile is one person's exact value, which a model file must not hold.
    """
    at = np.arange(len(knots))
    above, below = np.minimum(at + 2, at[-1]), np.maximum(at - 2, 0)
    spread = (knots[above] - knots[below]) / np.clip(above - below, 1, 2)
    spread = np.maximum(spread, least) if len(knots) > 1 else np.abs(knots) / 10 + 1e-9
    knots, merged = np.unique(rounded(knots, spread), return_inverse=True)
    return knots, np.sort(np.bincount(merged, scores) / np.bincount(merged))


_QUANTILES = np.r_[0, 1 / (1 + np.exp(-np.sinh(np.linspace(-2.6, 2.6, _KNOTS - 2)))), 1]


def _date_code(seconds: Floats) -> DateCode | None:
    trend = _number_code(seconds, dates=True)
    if trend is None:
        return None
    filled = seconds[~np.isnan(seconds)]
    days = np.ptp(filled) / _DAY
    cycles = {365.2425: days > 180, 7.0: days > 6, 1.0: np.ptp(filled % _DAY) > 0}
    return DateCode(trend, np.array([period for period, seen in cycles.items() if seen], float))


def _class_rates(position: Ints, y: Ints, among: Any, size: int) -> Floats:
    """For each level, the log of how much commoner each class is there than overall."""
    rows = np.bincount(y)
    rated = np.argsort(-rows, kind="stable")[len(rows) == 2 : _RATED_CLASSES]
    total = np.bincount(position[among], minlength=size)[:, None]
    hits = np.column_stack([np.bincount(position[among & (y == k)], minlength=size) for k in rated])
    expected = rows[rated] / len(y)
    prior = np.maximum(_SMOOTHING * expected, 1.0)
    return 2 * np.log((hits + prior) / (total * expected + prior))

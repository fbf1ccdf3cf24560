from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import entr

from rarebird.arrays import Floats, Ints, Matrix, Rows, thin_classes
from rarebird.catalog import Step
from rarebird.data.folds import make_folds, splits_of
from rarebird.data.frames import text_columns
from rarebird.encoders._columns import ColumnEncoder
from rarebird.encoders._ngrams import NgramEncoder
from rarebird.encoders._table_step import TableStep
from rarebird.forms import Form, Keep
from rarebird.method import generator, new_seed, whole

_JUDGES = ("logistic", "lightgbm:rounds=30,leaves=8,rate=0.2,features=1")
_SLACK = 0.005  # of the labels' entropy, which columns must save to count as adding anything
_TEXT_ROWS = 1_000  # below which n-grams cannot show that a text is of no use to an encoder
_CHARACTERS = 1_500_000  # of one column that are read


class UsefulColumns(TableStep):
    """Keep the fewest columns that predict as well, out of fold, as any more of them.

    A text stands for its cross-fitted n-gram scores. Columns are ranked by the loss when each is
    shuffled, and growing sets of the best are then cross-validated afresh, so a column that only
    repeats another goes too. A set wins within 0.5% of the labels' entropy of the best, and text
    alone also within one standard error. Under 1,000 rows, the best text column always stays.

    Parameters
    ----------
    rows : int
        The most rows examined.
    keep : str or None
        Columns that stay in any case, joined by `+`.
    """

    rows: int = 6_000
    keep: Any = None
    random_state: Any = None
    _rules = {"rows": whole(30)}
    cross_validates, asks = True, ("groups",)

    def _fit(self, X: Rows, y: Any, groups: Any = None, **more: Any) -> Form:
        names, rng = list(X.columns), generator(self.random_state)
        y = np.unique(np.zeros(len(X)) if y is None else np.asarray(y), return_inverse=True)[
            1
        ].ravel()
        rows = thin_classes(y, self.rows, rng)[0]
        X, y, seed = X.iloc[rows], y[rows], new_seed(rng)
        together = (
            None if groups is None else np.unique(np.asarray(groups)[rows], return_inverse=True)[1]
        )
        if len(names) < 2 or len(y) < 30 or (together is not None and not together.any()):
            return Keep(tuple(names))
        splits = splits_of(make_folds(y, together, 3, seed))
        if not all(np.ptp(y[train]) for train, _ in splits):
            return Keep(tuple(names))
        trial, texts = _Trial(y, splits, seed), text_columns(X)
        blocks = [trial.block(X[[name]], text=name in texts) for name in names]
        order = np.argsort(-trial.rises(blocks, rng), kind="stable")
        sizes = np.unique(np.minimum(np.round(1.6 ** np.arange(30)), len(names)).astype(int))
        losses = [trial.losses([blocks[j] for j in order[:size]]) for size in sizes]
        best, slack = min(losses, key=np.mean), _SLACK * entr(np.bincount(y) / len(y)).sum()
        for size, own in zip(sizes, losses, strict=True):
            kept, behind = {names[j] for j in order[:size]}, own - best
            doubt = behind.std() / np.sqrt(len(y)) if kept <= {*texts} else 0
            if behind.mean() <= max(slack, doubt):
                break
        if len(y) < _TEXT_ROWS:
            kept.update([names[j] for j in order if names[j] in texts][:1])
        return Keep(tuple(n for n in names if n in kept or f"+{n}+" in f"+{self.keep or ''}+"))


class _Trial:
    """Cross-validation of small models on blocks of features, each block one column's."""

    def __init__(self, y: Ints, splits: list[tuple[Ints, Ints]], seed: int) -> None:
        self._y, self._splits, self._seed = y, splits, seed

    def block(self, column: Rows, *, text: bool) -> Floats:
        if not text:
            return ColumnEncoder(random_state=self._seed).fit_transform(column, self._y)
        start = column.iloc[:, 0].str.slice(0, _CHARACTERS // len(column) * 4).to_frame()
        X = NgramEncoder(min_rows=3).fit_transform(start)
        scores = np.log(self._predict(self._fit(X, _JUDGES[:1]), X) + 1e-4)
        return scores - scores.mean(axis=1, keepdims=True)

    def _fit(self, X: Matrix, judges: Sequence[str]) -> list[list[Any]]:
        return [
            [Step.parse(judge).make(self._seed).fit(X[train], self._y[train]) for judge in judges]
            for train, _ in self._splits
        ]

    def _predict(self, models: list[list[Any]], X: Matrix) -> Floats:
        p = np.zeros((len(self._y), self._y.max() + 1))
        for (_, test), judges in zip(self._splits, models, strict=True):
            for judge in judges:
                p[np.ix_(test, judge.classes_)] += judge.form_.apply(X[test]) / len(judges)
        return p

    def _loss(self, models: list[list[Any]], X: Matrix) -> Floats:
        return -np.log(self._predict(models, X)[np.arange(len(X)), self._y] + 1e-4)

    def losses(self, blocks: Sequence[Floats]) -> Floats:
        X = np.hstack(blocks)
        return self._loss(self._fit(X, _JUDGES), X)

    def rises(self, blocks: Sequence[Floats], rng: np.random.Generator) -> Floats:
        """The mean loss with each block shuffled in turn."""
        X, order = np.hstack(blocks), rng.permutation(len(self._y))
        models, found, start = self._fit(X, _JUDGES), [], 0
        for block in blocks:
            own = slice(start, start := start + block.shape[1])
            X[:, own] = block[order]
            found.append(self._loss(models, X).mean())
            X[:, own] = block
        return np.array(found)

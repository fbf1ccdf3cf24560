from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import column_or_1d

from rarebird.arrays import Array, Floats, Ints, Rows, ratio
from rarebird.data.folds import VALIDATION, hold_out
from rarebird.data.sequences import sequences_in
from rarebird.encoders import ColumnEncoder, recurrent_inputs
from rarebird.errors import RarebirdError
from rarebird.forms import Beside, Chain, Form, Linear, Recurrent, Sequences
from rarebird.learners._neural import FollowsPretraining, NeuralLearner
from rarebird.method import POSITIVE, new_seed, whole


def _as_frame(X: Any) -> Any:
    if not isinstance(X, np.ndarray) or X.ndim != 3:
        return X
    names = [f"measure{j}_period{t}" for t in range(X.shape[1]) for j in range(X.shape[2])]
    return pd.DataFrame(X.reshape(len(X), -1), columns=names)


class Gru(NeuralLearner, FollowsPretraining):
    """A GRU layer (Cho, 2014) over the periods, then a dense one that also sees the other columns.

    It takes a frame with columns such as `gpa_s1`, or an array of (rows, periods, measures). A
    period in which nothing was measured is skipped. Prediction needs no PyTorch.

    Parameters
    ----------
    units, epochs : int
    rate : float
        The peak learning rate.
    patience : int
        Training stops after this many epochs with no gain on 15% of the rows, which are held out.
    """

    units: int = 32
    epochs: int = 40
    rate: float = 5e-3
    patience: int = 8
    _rules = {"units": whole(1), "epochs": whole(1), "rate": POSITIVE, "patience": whole(1)}
    _cell: ClassVar[str] = "gru"
    asks = ("sequences", "validation", "pretrainer")

    def fit(  # type: ignore[override]
        self,
        X: Rows,
        y: Any,
        sample_weight: Any = None,
        sequences: Sequences | None = None,
        validation: tuple[Rows, Any] | None = None,
        pretrainer: Any = None,
    ) -> Self:
        """`validation` is the rows and labels to stop by, in place of some of `X`."""
        self._given = sequences, validation
        try:
            return super().fit(_as_frame(X), y, sample_weight, pretrainer)
        finally:
            del self._given

    def _new_rows(self, X: Rows) -> Rows:
        return super()._new_rows(_as_frame(X))

    def _learn(self, X: Rows, y: Ints, weights: Floats, rng: np.random.Generator) -> Form:
        sequences, validation = sequences_in(X, self._given[0]), self._given[1]
        if not sequences.measures:
            raise RarebirdError(
                f"{self.title} needs measures in periods, such as gpa_s1 and gpa_s2. Name them "
                "with --sequence NAME=A,B,C, or give a long file's --id and --time."
            )
        if validation is None:
            held = hold_out(y, None, VALIDATION, new_seed(rng))
            rest, labels = X[held], y[held]
            X, y, weights = X[~held], y[~held], weights[~held]
        else:
            labels = pd.Index(self.classes_).get_indexer(column_or_1d(validation[1]))
            rest, labels = self._new_rows(validation[0])[labels >= 0], labels[labels >= 0]
        start: Recurrent | None = self._pretrained_part("recurrent_", "a recurrent network")
        if start and start.cell != self._cell:
            raise RarebirdError(f"{self.title} cannot go on from a pretrained {start.cell}.")
        steps = start.steps if start else recurrent_inputs(sequences, X)
        encoder, others = ColumnEncoder(random_state=new_seed(rng)), X.drop(columns=sequences.names)
        static: Array = encoder.fit_transform(
            others if others.shape[1] else pd.DataFrame({"none": y * 0}), y
        )
        if len(labels):
            # Weighed to the class shares of training, which resampling may have changed.
            counts = np.bincount(labels, minlength=y.max() + 1)
            mass = ratio(np.bincount(y, weights), counts)[labels]
            y, weights = np.r_[y, labels], np.r_[weights, mass / mass.mean()]
            X, static = pd.concat([X, rest]), np.vstack([static, encoder.form_.apply(rest)])
        lesson = self._lesson(y, weights, rng, len(labels))
        from rarebird.neural.shallow import fit_recurrent
        from rarebird.neural.small import packed

        settings = {name: getattr(self, name) for name in ("units", "epochs", "rate", "patience")}
        recurrent, hidden, head = fit_recurrent(
            packed(*steps.of(X)),
            static,
            lesson,
            start.arrays if start else (),
            cell=self._cell,
            **settings,
        )
        beside = Beside((Recurrent(steps, self._cell, *recurrent), encoder.form_))
        return Chain((beside, Linear(*hidden), self._taught(head)))


class Lstm(Gru):
    """`gru` with an LSTM layer in its place (Hochreiter and Schmidhuber, 1997)."""

    _cell = "lstm"

from dataclasses import replace
from itertools import pairwise
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import column_or_1d

from rarebird.arrays import Array, Floats, Ints, Rows, ratio
from rarebird.data.folds import VALIDATION, hold_out
from rarebird.data.sequences import sequences_in
from rarebird.encoders import ColumnEncoder
from rarebird.errors import RarebirdError
from rarebird.extras import require_extra
from rarebird.forms import Beside, Chain, Form, Linear, Recurrent, Sequences, Steps
from rarebird.learners._base import TableLearner
from rarebird.method import POSITIVE, new_seed, whole

_BINS, _ROWS_PER_BIN, _RAMPS = 16, 150, 128


def _as_frame(X: Any) -> Any:
    if not isinstance(X, np.ndarray) or X.ndim != 3:
        return X
    names = [f"measure{j}_period{t}" for t in range(X.shape[1]) for j in range(X.shape[2])]
    return pd.DataFrame(X.reshape(len(X), -1), columns=names)


def _steps(sequences: Sequences, X: Rows) -> Steps:
    """The ramps, between quantiles, let a small network tell near values apart."""
    values = pd.DataFrame(
        sequences.cube(X[:: 1 + len(X) // 5_000]).reshape(-1, len(sequences.measures))
    )
    bins = min(_BINS, len(X) // _ROWS_PER_BIN, _RAMPS // values.shape[1])
    edges = [
        np.unique(own.quantile(np.linspace(0, 1, bins + 1)).dropna()) for _, own in values.items()
    ]
    ramps = np.array([(j, *ends) for j, own in enumerate(edges) for ends in pairwise(own)]).reshape(
        -1, 3
    )
    centre, scale = values.mean().fillna(0), values.std().replace(0, np.nan).fillna(1)
    steps = Steps(
        sequences,
        centre.to_numpy(),
        scale.to_numpy(),
        ramps[:, 0].astype(int),
        ramps[:, 1:].T,
        np.zeros(len(ramps)),
    )
    return replace(steps, offsets=np.nanmean(steps.ramps(values.to_numpy()), axis=0))


class Gru(TableLearner):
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

    Attributes
    ----------
    losses_ : Losses
    """

    units: int = 32
    epochs: int = 40
    rate: float = 5e-3
    patience: int = 8
    _rules = {"units": whole(1), "epochs": whole(1), "rate": POSITIVE, "patience": whole(1)}
    _cell: ClassVar[str] = "gru"
    asks = ("sequences", "validation")

    def fit(
        self,
        X: Rows,
        y: Any,
        sample_weight: Any = None,
        sequences: Sequences | None = None,
        validation: tuple[Rows, Any] | None = None,
    ) -> Self:
        """`validation` is the rows and labels to stop by, in place of some of `X`."""
        self._given = sequences, validation
        try:
            return super().fit(_as_frame(X), y, sample_weight)
        finally:
            del self._given

    def _new_rows(self, X: Rows) -> Rows:
        return super()._new_rows(_as_frame(X))

    def _learn(self, X: Rows, y: Ints, weights: Floats, rng: np.random.Generator) -> Form:
        require_extra("torch", self.title)
        from rarebird.neural.recurrent import Inputs, fit_network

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
        steps, encoder = _steps(sequences, X), ColumnEncoder(random_state=new_seed(rng))
        others = X.drop(columns=sequences.names)
        static: Array = encoder.fit_transform(
            others if others.shape[1] else pd.DataFrame({"none": y * 0}), y
        )
        held_out = None
        if len(labels):
            # Weighed to the class shares of training, which resampling may have changed.
            mass = ratio(np.bincount(y, weights), np.bincount(labels, minlength=y.max() + 1))[
                labels
            ]
            held_out = Inputs.of(
                *steps.of(rest), encoder.form_.apply(rest), labels, mass / mass.mean()
            )
        settings = {name: getattr(self, name) for name in ("units", "epochs", "rate", "patience")}
        training = Inputs.of(*steps.of(X), static, y, weights)
        network, self.losses_ = fit_network(training, held_out, rng, cell=self._cell, **settings)
        *recurrent, hidden, hidden_bias, last, last_bias = network.arrays()
        beside = Beside((Recurrent(steps, self._cell, *recurrent), encoder.form_))
        return Chain(
            (beside, Linear(hidden, hidden_bias, "tanh"), Linear(last, last_bias, "softmax"))
        )


class Lstm(Gru):
    """The same with an LSTM layer (Hochreiter and Schmidhuber, 1997)."""

    _cell = "lstm"

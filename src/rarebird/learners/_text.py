"""Learners that read the text columns of a table themselves, and ignore the others."""

from typing import Any

import numpy as np

from rarebird.arrays import Floats, Ints, Rows
from rarebird.data.frames import text_columns
from rarebird.encoders import ColumnEncoder, LexiconScore, UsesEncoder
from rarebird.forms import Chain, Constant, Form, Keep, Pretrained, TunedText, written
from rarebird.learners._base import TableLearner
from rarebird.learners._linear import fit_logistic
from rarebird.learners._neural import NeuralLearner
from rarebird.method import NAME, POSITIVE, between, whole

_LEAST_STEPS = 200  # that a small set is given, in up to `_MOST_EPOCHS`
_MOST_EPOCHS = 8


class TextLearner(TableLearner):
    """Takes a frame or a list of texts. A subclass supplies `_read`."""

    def _learn(self, X: Rows, y: Ints, weights: Floats, rng: np.random.Generator) -> Form:
        names = text_columns(X)
        if names and written(X, names)[0]:
            return Chain((Keep(tuple(names)), self._read(X[names], y, weights, rng)))
        self.notes_.append(f"{self.title} was given no text, so it learned nothing.")
        return Constant(np.bincount(y, weights) / len(y))

    def _read(self, X: Rows, y: Ints, weights: Floats, rng: np.random.Generator) -> Form:
        raise NotImplementedError


class LexiconRule(TextLearner):
    """After Rani et al. (2021): the class follows from the text's mean word polarity alone.

    The thresholds are those of a logistic regression on that score, so any classes will do.
    `--learner lexicon` means this.

    Parameters
    ----------
    file : path or None
        As for `LexiconScore`.
    """

    file: Any = None
    _rules = {"file": NAME.or_none()}

    def outside_inputs(self) -> str:
        return LexiconScore(file=self.file).outside_inputs()

    def _read(self, X: Rows, y: Ints, weights: Floats, rng: np.random.Generator) -> Form:
        lexicon, encoder = LexiconScore(file=self.file), ColumnEncoder()
        head = fit_logistic(encoder.fit_transform(lexicon.fit_transform(X)), y, weights, 100.0)
        self.notes_ += lexicon.notes_
        return Chain((lexicon.form_, encoder.form_, head))


class FineTunedEncoder(UsesEncoder, NeuralLearner, TextLearner):
    """A pretrained text encoder and a linear head, trained together on the joined text columns.

    It uses AdamW and no dropout. The fitted model holds the changes to the encoder's weights, and
    needs the weights themselves.

    Parameters
    ----------
    epochs : int or None
        None is 2, or up to 8 for a small set.
    rate : float
        The peak learning rate at a width of 384. One twice as wide gets a quarter of it.
    frozen : float
        The share of the layers, from the first, that stay as they are. The embeddings always do.
    batch : int
        Texts in a step.
    """

    epochs: int | None = None
    rate: float = 1e-4
    batch: int = 32
    frozen: float = 0.34
    _rules = {
        "epochs": whole(1).or_none(),
        "rate": POSITIVE,
        "batch": whole(1),
        "frozen": between(0, 1),
    }

    def _read(self, X: Rows, y: Ints, weights: Floats, rng: np.random.Generator) -> Form:
        encoder, columns = self.encoder(), tuple(X.columns)
        from rarebird.neural.fine_tuning import fine_tune

        (texts, filled), shares = written(X, columns), np.bincount(y, weights) / len(y)
        enough = int(np.clip(_LEAST_STEPS * self.batch / len(texts), 2, _MOST_EPOCHS))
        changes, trained = fine_tune(
            encoder,
            texts,
            self._lesson(y[filled], weights[filled], rng),
            tokens=self.tokens,
            epochs=self.epochs or enough,
            rate=self.rate * min(1, 384 / encoder.network.config.hidden_size) ** 2,
            batch=self.batch,
            frozen=self.frozen,
        )
        blank = (np.bincount(y[~filled], weights[~filled], len(shares)) + shares) * trained.tilt
        base, head = Pretrained.of(encoder, self.tokens, 1), self._taught(trained)
        return TunedText(
            base,
            columns,
            tuple(changes),
            tuple(changes.values()),
            head.weights,
            head.bias,
            blank / blank.sum(),
        )

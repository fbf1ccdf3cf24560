"""Forms that need a pretrained network's weights, which the model file names but does not hold."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from rarebird.arrays import Flags, Floats, Rows, softmax
from rarebird.forms._base import Form, Record, require
from rarebird.neural.weights import Encoder, find_encoder


class Pretrained(Record, stored_as="pretrained"):
    """A text encoder, the most tokens that it reads, and the number of layers that are pooled."""

    name: str
    revision: str | None
    digest: str
    tokens: int
    depths: int

    @classmethod
    def of(cls, encoder: Encoder, tokens: int, depths: int) -> Self:
        return cls(encoder.name, encoder.revision, encoder.digest, tokens, depths)

    def check(self) -> None:
        require(self.tokens > 2 and 0 < self.depths <= 100, "an encoder reads nothing")

    def embed(self, texts: Sequence[str], tuned: TunedText | None = None) -> Floats:
        encoder = find_encoder(self.name, self.revision, self.digest)
        from rarebird.neural.text import embed

        changes = dict(zip(tuned.names, tuned.changes, strict=True)) if tuned else {}
        return embed(encoder, texts, self.tokens, self.depths, tuned, changes)


def written(X: Rows, columns: Sequence[str] = ()) -> tuple[list[str], Flags]:
    """The texts that are not blank, and their rows. Several columns of a frame are joined."""
    cells = [X[name] for name in columns] or [X]
    texts = [
        " ".join(row).strip()
        for row in zip(*(own.fillna("").tolist() for own in cells), strict=True)
    ]
    return [text for text in texts if text], np.array([bool(text) for text in texts], bool)


class SentenceCode(Form, stored_as="sentence-code"):
    """A text's embedding, less `centre`, times `scale`. A blank gives zeros."""

    encoder: Pretrained
    centre: Floats
    scale: Floats

    def check(self) -> None:
        require(self.centre.shape == self.scale.shape, "a dimension lacks its scale")

    def apply(self, X: Rows) -> Floats:
        (texts, filled), codes = written(X), np.zeros((len(X), len(self.centre)), np.float32)
        if texts:
            codes[filled] = (self.encoder.embed(texts) - self.centre) * self.scale
        return codes


class TunedText(Form, stored_as="tuned-text"):
    """Probabilities from a linear head on an encoder whose named weights each have a change added.

    A row whose `columns` are all blank gets the probabilities `blank`.
    """

    encoder: Pretrained
    columns: tuple[str, ...]
    names: tuple[str, ...]
    changes: tuple[Floats, ...]
    weights: Floats
    bias: Floats
    blank: Floats

    def check(self) -> None:
        require(len(self.names) == len(self.changes), "a weight lacks its change")
        require(self.weights.shape[1:] == self.bias.shape == self.blank.shape, "lost class")

    def apply(self, X: Rows) -> Floats:
        (texts, filled), p = written(X, self.columns), np.tile(self.blank, (len(X), 1))
        if texts:
            vectors = self.encoder.embed(texts, self).astype(np.float64)
            p[filled] = softmax(vectors @ self.weights + self.bias)
        return p

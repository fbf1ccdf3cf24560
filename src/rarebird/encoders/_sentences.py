from typing import Any

import numpy as np
import pandas as pd

from rarebird.arrays import Ints, Matrix
from rarebird.catalog import unbracket
from rarebird.encoders._scale import embedding_scale
from rarebird.encoders._text import TextEncoder
from rarebird.forms import Form, Pretrained, SentenceCode, written
from rarebird.method import NAME, Method, whole
from rarebird.neural.weights import DEFAULT_ENCODER, Encoder, find_encoder

_LENGTH = 1.4  # of a typical row


class UsesEncoder(Method):
    """
    Parameters
    ----------
    model : str or path
        An encoder's name on the Hugging Face hub, or a folder that holds one.
    revision : str or None
        A branch, tag or commit on the hub. None is the cached one, or else the latest.
    tokens : int
        The most that are read of one text.
    """

    model: Any = DEFAULT_ENCODER
    revision: Any = None
    tokens: int = 256
    _rules = {"model": NAME, "tokens": whole(8)}

    def encoder(self) -> Encoder:
        revision = None if self.revision is None else str(self.revision)
        return find_encoder(unbracket(str(self.model)), revision)

    def outside_inputs(self) -> str:
        return self.encoder().digest


class SentenceEncoder(UsesEncoder, TextEncoder):
    """`ColumnEncoder`, with text as the standardised output of a frozen pretrained network.

    It learns nothing from the labels, so each distinct text is embedded once for all folds.

    Parameters
    ----------
    depths : int
        The mean over the tokens is taken at this many evenly spaced layers.
    """

    depths: int = 3
    _rules = {"depths": whole(1)}

    def _encode_text(self, values: pd.Series, y: Ints | None) -> tuple[Form, Matrix] | None:
        if not (texts := written(values)[0]):
            return None
        encoder = Pretrained.of(self.encoder(), self.tokens, self.depths)
        vectors = encoder.embed(texts).astype(np.float32)
        scale = embedding_scale(vectors, _LENGTH)
        code = SentenceCode(encoder, vectors.mean(axis=0), scale.astype(np.float32))
        return code, code.apply(values)

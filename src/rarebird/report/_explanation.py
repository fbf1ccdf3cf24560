"""The reasons for single predictions."""

import base64
import io
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rarebird.arrays import Floats
from rarebird.assess.reasons import Span
from rarebird.findings import Finding
from rarebird.photos import Photo, pixels

_SIDE = 256


@dataclass(frozen=True)
class Reason:
    column: str
    value: str
    typical: str
    effect: float


@dataclass(frozen=True)
class Case:
    row: int  # from 1
    ids: dict[str, str]
    prediction: str
    #: The class whose probability is explained.
    explained: str
    probability: float
    typical: float
    #: Largest effect first.
    reasons: list[Reason]
    #: Each text, in pieces.
    words: dict[str, list[Span]]
    #: Each photo, and the fall in the log-odds when each part of it is hidden.
    heat: dict[str, tuple[Photo, Floats]]

    def pictures(self) -> Iterator[tuple[str, str]]:
        """Each photo alone and under its heat map, as the data of two JPEG files."""
        from PIL import Image

        def encoded(image: Floats) -> str:
            Image.fromarray(image.astype(np.uint8)).save(packed := io.BytesIO(), "JPEG", quality=85)
            return base64.b64encode(packed.getvalue()).decode()

        for photo, heat in self.heat.values():
            image, share = (
                pixels(photo, _SIDE),
                (heat / np.abs(heat).max(initial=0.25)).astype("f4"),
            )
            fine = np.asarray(
                Image.fromarray(share).resize((_SIDE, _SIDE), Image.Resampling.BICUBIC)
            ).clip(-1, 1)[..., None]
            colour = np.where(fine > 0, (255, 110, 0), (0, 114, 178))
            grey = image.mean(axis=2, keepdims=True)
            yield encoded(image), encoded(grey + 0.7 * np.abs(fine) * (colour - grey))


@dataclass(frozen=True, repr=False)
class Explanation:
    target: str
    cases: list[Case]
    summary: list[str]
    findings: list[Finding]

    def to_frame(self) -> pd.DataFrame:
        """A line for each row and column."""
        return pd.DataFrame(
            {f"id_{name}": value for name, value in case.ids.items()}
            | {"row": case.row, "prediction": case.prediction, "explained": case.explained}
            | {"probability": case.probability, "typical_probability": case.typical}
            | vars(reason)
            for case in self.cases
            for reason in case.reasons
        )

    def words_frame(self) -> pd.DataFrame:
        """A line for each word of each text, with its effect on the log-odds."""
        lines = [
            (case.row, column, case.explained, span.text, span.effect)
            for case in self.cases
            for column, spans in case.words.items()
            for span in spans
            if span.text.strip()
        ]
        return pd.DataFrame(lines, columns=["row", "column", "explained", "word", "effect"])

    def to_html(self) -> str:
        from rarebird.report._pages import render

        return render("reasons.html", e=self)

    def __repr__(self) -> str:
        return "\n".join(self.summary)

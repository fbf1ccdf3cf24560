from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy import linalg

from rarebird.arrays import Floats, Matrix, Rows
from rarebird.data.frames import with_photos
from rarebird.encoders._networks import UsesNetwork
from rarebird.encoders._ngrams import NgramEncoder
from rarebird.encoders._scale import embedding_scale
from rarebird.encoders._table_step import TableStep
from rarebird.forms import Backbone, Form, PhotoCode, Segment
from rarebird.method import FLAG, FRACTION, POSITIVE, whole
from rarebird.photos import Bands, photo_columns, photos_in

_SAMPLE = 3_000  # photos that are enough for the scale and the axes


class PhotoEncoder(UsesNetwork, NgramEncoder):
    """`NgramEncoder`, with photos as the standardised features of a frozen pretrained network.

    Each photo is embedded once, and kept on disk by its content.

    Parameters
    ----------
    pooled : bool
        Whether a transformer's features come from four depths, rather than from the last.
    components : int or None
        The principal components that are kept. None keeps the features as they are.
    """

    pooled: bool = True
    components: int | None = 512
    _rules = {"pooled": FLAG, "components": whole(1).or_none()}

    def _checked(self, X: Rows, *, reset: bool) -> Rows:
        if reset:
            self.notes_: list[str] = []
        return super()._checked(with_photos(X), reset=reset)

    def backbone(self) -> Backbone:
        return replace(self.start(), pooled=self.pooled)

    def _encode_photos(
        self, values: pd.Series, rng: np.random.Generator
    ) -> tuple[Form, Matrix] | None:
        if not len(there := values.dropna()):
            return None
        backbone = self.backbone()
        some = there.iloc[np.sort(rng.permutation(len(there))[:_SAMPLE])]
        if not backbone.bands and Bands.of([own for own in photos_in(some[:10]) if own]):
            self.notes_.append(
                "These images have bands that a network for colour photos cannot take, so it saw "
                "one page or a false-colour copy. --pretrain sscl and --learner cnn use them all."
            )
        vectors = backbone.embed(some)[0].astype(np.float32)
        code = principal_code(backbone, vectors, self.components)
        return code, code.apply(values)


def principal_code(backbone: Backbone, vectors: Floats, components: int | None) -> PhotoCode:
    """The code that standardises these features and keeps their leading principal components."""
    centre, scale = vectors.mean(axis=0), embedding_scale(vectors).astype(np.float32)
    axes = None if components is None else _axes((vectors - centre) * scale, components)
    return PhotoCode(backbone, centre, scale, axes)


def _axes(rows: Floats, most: int) -> Floats:
    """The leading principal axes, from the smaller of the rows' two products."""
    wide = rows.shape[1] > len(rows)
    values, vectors = linalg.eigh(
        rows @ rows.T if wide else rows.T @ rows, driver="evd", check_finite=False
    )
    kept = np.flatnonzero(values >= 1e-5 * values[-1])[::-1][:most]
    axes = rows.T @ (vectors[:, kept] / np.sqrt(values[kept] + 1e-12)) if wide else vectors[:, kept]
    return axes.astype(np.float16)


class ThresholdSegmenter(TableStep):
    """Black out the side of Otsu's cut in grey that has more of the photo's border."""

    _edit: ClassVar[str] = "seg-threshold"

    def serves_all_labels(self, X: Any) -> bool:
        return True

    def _fit(self, X: Rows, y: Any, **more: Any) -> Form:
        return Segment(
            tuple(photo_columns(X)), ":".join([self._edit, *map(str, self.get_params().values())])
        )


class EdgeSegmenter(ThresholdSegmenter):
    """Black out all but what Canny's edges, smoothed by `sigma` pixels, enclose once closed."""

    sigma: float = 2.0
    _rules = {"sigma": POSITIVE}
    _edit = "seg-edge"


class RegionSegmenter(ThresholdSegmenter):
    """Black out all but the region that grows from the centre, within `tolerance` of its grey."""

    tolerance: float = 0.15
    _rules = {"tolerance": FRACTION}
    _edit = "seg-region"


class MeanShiftSegmenter(ThresholdSegmenter):
    """Paint each pixel with its mode in colour and position (Comaniciu and Meer, 2002).

    `bandwidth` is a share of a colour's range. The number of segments follows from it.
    """

    bandwidth: float = 0.15
    _rules = {"bandwidth": POSITIVE}
    _edit = "seg-meanshift"

"""Methods in which one encoder sees every view, and the batch gives the negatives."""

import torch
from torch import Tensor, nn

from rarebird.arrays import Ints
from rarebird.method import whole
from rarebird.neural import losses
from rarebird.neural.small import dense
from rarebird.neural.student import Student
from rarebird.pretraining._base import Pretrainer
from rarebird.pretraining._run import Run


class SimClr(Pretrainer):
    """Each view must pick out the other view of its row (Chen et al., 2020).

    The loss is InfoNCE, with the rest of the batch as negatives.

    Examples
    --------
    >>> import numpy as np
    >>> rows = np.random.default_rng(0).normal(size=(64, 5))
    >>> SimClr(epochs=2).fit_transform(rows).shape
    (64, 128)
    """

    views: str = "simclr"
    temperature: float = 0.5

    def _loss(self, s: Student, run: Run, rows: Ints) -> Tensor:
        a, b = s.embed(*self._pair(s, run, rows))
        return losses.nt_xent(a, b, self.temperature)


class SimSiam(Pretrainer):
    """Each view predicts the other, through which no gradient passes (Chen and He, 2021)."""

    ignores = ("temperature",)

    def _equip(self, s: Student, run: Run) -> None:
        wide = min(4 * s.width, 2_048)
        s.head = dense(s.width, wide, wide, wide).append(nn.BatchNorm1d(wide, affine=False))
        s.predictor = dense(wide, wide // 4, wide)

    def _loss(self, s: Student, run: Run, rows: Ints) -> Tensor:
        a, b = s.embed(*self._pair(s, run, rows))
        return losses.negative_cosine(s.predictor(torch.cat([a, b])), torch.cat([b, a]))


class Aag(Pretrainer):
    """After Tu et al. (2020). Ours: a heavy third view, and no positive in the denominator."""

    temperature: float = 0.2

    def _loss(self, s: Student, run: Run, rows: Ints) -> Tensor:
        views = s.embed(*self._pair(s, run, rows), *s.views("heavy", rows))
        return losses.gnt_xent(*views, temperature=self.temperature)


class Sscl(SimClr):
    """After Hou et al. (2021). Ours: SimCLR with noisy and lost bands. For images."""

    views: str = "spectral"
    temperature: float = 0.2
    only_photos = True


class CrossDomain(Pretrainer):
    """After Lee and Kwon (2022). For images.

    Ours: patches of one region of an image are positives, and other images' are negatives. The
    first layer has a stem for each number of bands, so that new images can be embedded.

    Parameters
    ----------
    patches : int
        Of each image in a batch.
    """

    patches: int = 4
    _rules = {"patches": whole(2)}
    only_photos, ignores = True, ("views",)

    def _loss(self, s: Student, run: Run, rows: Ints) -> Tensor:
        (regions,) = s.views("region", rows)
        regions = (255 * regions).round().permute(0, 2, 3, 1)
        z = s.embed(*(s.changed("patch", regions) for _ in range(self.patches)))
        return losses.supcon(torch.cat(z), s.put(rows).repeat(self.patches), self.temperature)

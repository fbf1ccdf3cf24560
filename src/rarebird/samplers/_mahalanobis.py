"""Samplers that keep a new row at its seed's Mahalanobis distance from some class."""

import numpy as np

from rarebird.arrays import Floats, Ints, ratio
from rarebird.errors import count
from rarebird.method import POSITIVE, whole
from rarebird.samplers._base import Synthesizer
from rarebird.samplers._job import Job, Stuck, apportion
from rarebird.samplers._space import Made

_FLAT = 1e-10  # of the largest variance, below which a direction has none
_SHRINK = 0.01


def _axes(rows: Floats) -> tuple[Floats, Floats, Floats]:
    """The centre, the variance along each principal axis from the largest, and those axes."""
    centre = rows.mean(axis=0)
    centred = rows - centre
    variances, axes = np.linalg.eigh(centred.T @ centred / max(len(rows) - 1, 1))
    return centre, variances[::-1].clip(0), axes[:, ::-1]


class Swim(Synthesizer):
    """SWIM (Sharma, 2018): jitter a seed along its contour of the largest class's density.

    Choose it when the rare class has too few rows to have a shape of its own. Dense. Ours: a
    singular covariance is shrunk by 1%.

    Parameters
    ----------
    spread : float
        The reach of the jitter, in the whitened class's standard deviations.
    """

    spread: float = 0.25

    _rules = {"spread": POSITIVE}
    _dense = True

    def _grow(self, job: Job, rows: Ints, n: int) -> Made:
        centre, variances, axes = _axes(job.numbers[job.y == job.counts.argmax()])
        if variances[-1] <= _FLAT * variances[0]:
            variances = (1 - _SHRINK) * variances + _SHRINK * (variances.mean() or 1)
        white = (job.numbers[rows] - centre) @ (axes / np.sqrt(variances) @ axes.T)
        deviation = white.std(axis=0)
        if len(rows) == 1:
            job.note(rows, "the jitter follows the largest class's spread")
            deviation += 1
        at = job.rng.integers(len(rows), size=n)
        new = white[at] + self.spread * deviation * job.rng.uniform(-1, 1, (n, len(centre)))
        new *= ratio(np.linalg.norm(white, axis=1)[at], np.linalg.norm(new, axis=1), 0.0)[:, None]
        return Made(rows[at], places=new @ (axes * np.sqrt(variances) @ axes.T) + centre)


class Mdo(Synthesizer):
    """MDO (Abdi, 2016): draw on the ellipsoid of the class's own spread that a seed lies on.

    Seeds are chosen in proportion to the rows of their class around them. Dense. Ours: a draw that
    cannot be completed on the ellipsoid is scaled onto it.

    Parameters
    ----------
    k : int
    least : int
        A row counts if this many of its `k` nearest rows are of its class.
    """

    k: int = 5
    least: int = 2

    _rules = {"k": whole(1), "least": whole(0)}
    _dense = True

    def _grow(self, job: Job, rows: Ints, n: int) -> Made:
        numbers = job.numbers
        weights: Floats = np.ones(len(rows))
        if not job.is_tiny(rows, self.k, ", and every row counts"):
            company = job.company(rows, self.k)
            rows, weights = rows[company >= self.least], company[company >= self.least] + 1e-9
            if len(rows) < 2:
                raise Stuck(
                    f"it has only {count(len(rows), 'row')} with {self.least} of its class among "
                    f"the {self.k} nearest. Lower `least`, or use 'swim'."
                )
        centre, variances, axes = _axes(numbers[rows])
        live = variances > _FLAT * max(variances[0], 1e-12)
        at = apportion(weights, n, job.rng)
        if not live.any():
            return Made(rows[at])
        deviations, axes = np.sqrt(variances[live]), axes[:, live]
        radius = np.linalg.norm((numbers[rows] - centre) @ (axes / deviations), axis=1)
        # On the unit sphere, one axis to a row: the last takes up what the others leave.
        unit = job.rng.uniform(-1, 1, (len(deviations), n))
        used = np.einsum("ij,ij->j", unit[:-1], unit[:-1])
        unit[-1] = np.copysign(np.sqrt((1 - used).clip(0)), unit[-1])
        unit *= radius[at] / np.sqrt(used.clip(1))
        return Made(rows[at], places=((axes * deviations) @ unit + centre[:, None]).T)

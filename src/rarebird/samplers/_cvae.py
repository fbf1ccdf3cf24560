import numpy as np

from rarebird.arrays import Ints, thin_classes
from rarebird.extras import require_extra
from rarebird.method import whole
from rarebird.samplers._base import OverSampler
from rarebird.samplers._job import Job
from rarebird.samplers._space import Made

_LEVELS = 64  # A category with more is copied from a real row of the class.
_ROWS = 100_000


class Cvae(OverSampler):
    """After Sohn et al. (2015): decode new rows from a conditional variational autoencoder.

    The condition is the class, or the class and the sensitive group if groups are given. Blanks and
    text are those of a random real row of the same condition. Numbers stay within their range. It
    needs the `deep` extra. Dense. Ours: a learned variance for each number, and a softmax for each
    category of up to 64 levels.

    Parameters
    ----------
    latent, units : int
        The widths of the code, and of the one hidden layer on each side.
    steps : int
        Of training, on 256 rows each.

    Attributes
    ----------
    network_ : torch module
    """

    by: str = "auto"
    latent: int = 8
    units: int = 64
    steps: int = 500
    _rules = {"latent": whole(1), "units": whole(1), "steps": whole(1)}
    _dense = True

    def _plan(self, job: Job) -> None:
        require_extra("torch", "it")
        job.points  # noqa: B018  It refuses rows in which nothing varies.
        self.__dict__.pop("network_", None)
        super()._plan(job)

    def _grow(self, job: Job, rows: Ints, n: int) -> Made:
        from rarebird.neural.cvae import fit_cvae

        numbers, categories = job.space.points[:, : job.space.free], job.space.categories
        few = {j: np.unique(own, True, True)[1:] for j, own in enumerate(categories)}
        few = {j: found for j, found in few.items() if len(found[0]) <= _LEVELS}
        if not hasattr(self, "network_"):
            some = thin_classes(job.y, _ROWS, job.rng)[0]
            some = np.union1d(some, [row for first, _ in few.values() for row in first]).astype(int)
            codes = [own[some] for _, own in few.values()]
            sizes = {"latent": self.latent, "units": self.units}
            self.network_ = fit_cvae(
                numbers[some], codes, job.y[some], job.rng, **sizes, steps=self.steps
            )
        places, drawn = self.network_.sample(int(job.y[rows[0]]), n, job.rng)
        seeds = job.pick(rows, n)
        examples = np.tile(seeds[:, None], len(categories))
        for (j, (first, _)), own in zip(few.items(), drawn, strict=True):
            examples[:, j] = first[own]
        return Made(
            seeds, places=places.clip(numbers.min(axis=0), numbers.max(axis=0)), examples=examples
        )

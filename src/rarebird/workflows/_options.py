from dataclasses import dataclass
from typing import Any

from rarebird.data.options import DataOptions
from rarebird.errors import RarebirdError
from rarebird.method import SHARE, whole
from rarebird.parallel import worker_count

#: The share of the rows that --split-by holds out unless --holdout says otherwise.
LATEST = 0.3


@dataclass(kw_only=True, eq=False, repr=False)
class FitOptions(DataOptions):
    """The flags of `fit`, which are also the parameters of `Classifier`."""

    optimize: str = "balanced-accuracy"
    positive: Any = None
    prevalence: float | None = None
    effort: str = "standard"
    folds: int = 5
    holdout: float | None = None
    test: Any = None
    seed: int = 0
    jobs: int | None = None
    encode: str | None = None
    sampler: str | None = None
    learner: str | None = None


def check_options(options: FitOptions) -> None:
    whole(2).check("--folds", options.folds)
    whole(0).check("--seed", options.seed)
    SHARE.or_none().check("--holdout", options.holdout)
    SHARE.or_none().check("--prevalence", options.prevalence)
    worker_count(options.jobs)
    if options.test is not None and (options.holdout is not None or options.split_by is not None):
        raise RarebirdError(
            "--test already gives the rows to score. Leave out --holdout and --split-by."
        )

from dataclasses import dataclass
from typing import Any

from rarebird.data.options import DataOptions, Names, as_list
from rarebird.decision import CRITERIA
from rarebird.errors import RarebirdError, one_of
from rarebird.method import SHARE, between, whole
from rarebird.parallel import worker_count

#: The share of the rows that --split-by holds out unless --holdout says otherwise.
LATEST = 0.3


@dataclass(kw_only=True, eq=False, repr=False)
class RunOptions(DataOptions):
    """The flags that `fit` and `compare` share."""

    optimize: str = "balanced-accuracy"
    positive: Any = None
    fair: str | None = None
    tolerance: float = 0.01
    folds: int = 5
    holdout: float | None = None
    test: Any = None
    unlabelled: Any = None
    seed: int = 0
    jobs: int | None = None
    device: str = "auto"


@dataclass(kw_only=True, eq=False, repr=False)
class FitOptions(RunOptions):
    """The flags of `fit`, which are also the parameters of `Classifier`."""

    prevalence: float | None = None
    fair_blind: bool = False
    effort: str = "standard"
    encode: str | None = None
    pretrain: str | None = None
    select: str | None = None
    sampler: str | None = None
    loss: str | None = None
    learner: str | None = None
    recipe: str | None = None


@dataclass(kw_only=True, eq=False, repr=False)
class CompareOptions(RunOptions):
    """The flags of `compare`, which are also the keys of a study file."""

    title: str | None = None
    repeats: int = 1
    encode: Names = None
    pretrain: Names = None
    select: Names = None
    sampler: Names = None
    loss: Names = None
    learner: Names = None
    recipe: Names = None
    decisions: Names = None
    baseline: str | None = None
    network: str | None = None
    names: Any = None
    reference: Any = None


def check_options(options: RunOptions) -> None:
    whole(2).check("--folds", options.folds)
    whole(0).check("--seed", options.seed)
    whole(1).check("--repeats", getattr(options, "repeats", 1))
    SHARE.or_none().check("--holdout", options.holdout)
    SHARE.or_none().check("--prevalence", getattr(options, "prevalence", None))
    worker_count(options.jobs)
    between(0, 1).check("--tolerance", options.tolerance)
    if options.fair is not None:
        one_of("--fair", options.fair, CRITERIA)
        if not as_list(options.sensitive):
            raise RarebirdError(
                "--fair needs --sensitive, the columns whose groups it treats alike."
            )
    elif getattr(options, "fair_blind", False):
        raise RarebirdError("--fair-blind needs --fair, as in --fair equalized-odds.")
    if options.test is not None and (options.holdout is not None or options.split_by is not None):
        raise RarebirdError(
            "--test already gives the rows to score. Leave out --holdout and --split-by."
        )

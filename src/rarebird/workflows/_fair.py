"""--fair in `fit`."""

from collections.abc import Sequence

import numpy as np

from rarebird.assess.scores import COUNT_METRICS
from rarebird.data.dataset import Dataset
from rarebird.decision import Aim
from rarebird.errors import RarebirdError, listing
from rarebird.parallel import Progress
from rarebird.study.fair_rule import FairRule
from rarebird.study.mitigation import Mitigation, TradeOff
from rarebird.study.recipe import Recipe, thin
from rarebird.study.shortlist import usual_encoder
from rarebird.study.training import Training, train
from rarebird.workflows._options import FitOptions, RunOptions

_GUESSER_ROWS = 100_000


def check_fair(data: Dataset, aims: Sequence[Aim], options: RunOptions) -> None:
    """Refuse before training what would fail after it."""
    for own, aim in zip(data.each(), aims, strict=True):
        if options.fair:
            Mitigation(own, aim.positive, options.fair, options.tolerance, options.seed)
    seen = [own.column.name for own in data.attributes if own.column.name in data.columns]
    if seen and getattr(options, "fair_blind", False):
        raise RarebirdError(
            f"--fair-blind cannot learn from {listing(seen)}. Take it out of --use and --keep."
        )


def make_fair(
    data: Dataset, aim: Aim, training: Training, options: FitOptions, progress: Progress
) -> tuple[FairRule, TradeOff]:
    """Choose the rule, and put its cross-fitted decisions into `training`."""
    mitigation = Mitigation(
        data, aim.positive, str(options.fair), float(options.tolerance), options.seed
    )
    if options.fair_blind:
        encoder = usual_encoder(data)
        learner = "lightgbm" if encoder.name == "columns" else "logistic"
        recipe = Recipe.of(thin(_GUESSER_ROWS, len(data.y)), encoder, learner)
        (guess,) = train(
            mitigation.cells(),
            [recipe],
            [Aim("accuracy", 0)],
            options.folds,
            options.seed,
            options.jobs,
            progress,
        )
        mitigation.guesser, mitigation.guessed = guess.scorer, guess.scored.p
    progress("Choosing the fair rule", 0, 1)
    rule = mitigation.rule(training.scored.p, training.judged, training.layer.rule)
    partial = len(training.judged) < len(data.y)
    metric = aim.metric if aim.metric in COUNT_METRICS else "balanced_accuracy"
    bases = [layer.rule for layer in training.layers]
    training.scored, points = mitigation.cross_fit(
        training.scored, training.judged, training.parts, bases, metric, options.jobs
    )
    everyone, bases = np.arange(len(data.y)), [training.layer.rule] * options.folds
    training.everyone = (
        mitigation.cross_fit(training.everyone, everyone, training.fold, bases)[0]
        if partial
        else training.scored
    )
    return rule, TradeOff(metric, points)

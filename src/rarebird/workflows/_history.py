"""The account of training that a model carries with it."""

import platform
from functools import cache
from importlib.metadata import version

from rarebird import __version__
from rarebird.catalog import entry
from rarebird.data.dataset import Dataset
from rarebird.decision import Aim, ThresholdRule
from rarebird.errors import count, in_words, listing
from rarebird.study.model import History
from rarebird.study.recipe import Recipe
from rarebird.study.training import Training
from rarebird.workflows._options import FitOptions

_TEXT = {
    "ngrams": "TF-IDF weights of word and character n-grams",
    "sentences": "frozen sentence embeddings",
    "weka-bow": "the presence of common words",
    "lexicon": "its mean word polarity",
}


@cache
def versions() -> tuple[tuple[str, str], ...]:
    names = "scikit-learn", "imbalanced-learn", "lightgbm", "numpy"
    libraries = ((name, version(name)) for name in names)
    return ("rarebird", __version__), *libraries, ("Python", platform.python_version())


def write_history(
    data: Dataset,
    recipes: list[Recipe],
    aim: Aim,
    training: Training,
    options: FitOptions,
    data_hash: str,
) -> History:
    recipes = [recipe for recipe in recipes if recipe not in training.dropped]
    dropped = ", ".join(recipe.steps[-1].name for recipe in training.dropped)
    sentences = [
        _data(data),
        _validation(data, recipes, int(training.fold.max()) + 1),
        *[f"Others ({dropped}) were dropped after adding nothing in the first fold."]
        * bool(dropped),
        *_text(data, recipes, training),
        _imbalance(recipes),
        _decision(data, recipes, aim, training),
    ]
    if options.fair:
        sentences.append(
            f"That rule was then replaced by the best one, out of fold, that met "
            f"{options.fair.replace('-', ' ')} by "
            f"{listing(own.column.name for own in data.attributes)} to within {options.tolerance:g}"
            + (", using a model's guess at each row's group." if options.fair_blind else ".")
        )
    return History(
        " ".join(sentences),
        aim.words,
        options.optimize,
        int(options.seed),
        data_hash,
        versions(),
        training.leaderboard,
    )


def _data(data: Dataset) -> str:
    classes, rows = data.target.classes, data.class_counts
    sizes = ", ".join(f"{n:,} {label!r}" for label, n in zip(classes, rows, strict=True))
    text = (
        f"A classifier for {data.target.name!r} was trained on {count(len(data.y), 'row')} "
        f"({sizes if len(classes) <= 10 else count(len(classes), 'class', 'classes')}) and "
        f"{count(data.features.shape[1], 'predictor')}."
    )
    if data.synthetic_rows:
        text += (
            f" {count(data.synthetic_rows, 'row')} made by earlier oversampling had been removed."
        )
    leaks = [
        f.column
        for f in data.findings
        if f.code.startswith("leak") and f.column not in data.columns
    ]
    return text + f" Excluded as likely to reveal the outcome: {listing(leaks)}." * bool(leaks)


def _validation(data: Dataset, recipes: list[Recipe], folds: int) -> str:
    names = ", ".join(dict.fromkeys(recipe.steps[-1].name for recipe in recipes))
    selectors = dict.fromkeys(str(step) for recipe in recipes for step in recipe.in_slot("select"))
    selecting = [recipe.steps[-1].name for recipe in recipes if recipe.in_slot("select")]
    which = f" (for {', '.join(dict.fromkeys(selecting))})" * (len(selecting) < len(recipes))
    return (
        f"{count(len(recipes), 'learner')} ({names}) {'was' if len(recipes) == 1 else 'were'} "
        f"cross-validated in {folds} stratified folds"
        + (f" that kept together {in_words(data.kept_together)}" if data.kept_together else "")
        + ". Imputation, scaling and encoding were fitted within each training fold."
        + f" So was the selection of features, by {' and '.join(selectors)}{which}."
        * bool(selectors)
    )


def _text(data: Dataset, recipes: list[Recipe], training: Training) -> list[str]:
    steps = dict.fromkeys(step.name for recipe in recipes for step in recipe.steps)
    ways = [_TEXT[name] for name in steps if name in _TEXT]
    lines = [f"Text entered as {' and as '.join(ways)}."] * bool(ways)
    lines += ["Photos entered as the principal components of a frozen network's features."] * (
        "photos" in steps
    )
    lines += ["Columns were screened by an inner cross-validation of each training fold."] * (
        "useful-columns" in steps
    )
    return lines + [
        "The fine-tuned network was validated on the first fold only, so the blend and the "
        "decision rule were fitted to that fold."
    ] * (len(training.judged) < len(data.y))


def _imbalance(recipes: list[Recipe]) -> str:
    steps = [step for recipe in recipes for step in recipe.steps]
    used = ["class weights"] * any(dict(step.arguments).get("balance") for step in steps)
    used += ["balanced bootstrap samples"] * any(step.name == "balanced-forest" for step in steps)
    remedies = [s.name for s in steps if s.slot == "sampler" or entry(s.name).remedy]
    for name in (name for name in dict.fromkeys(remedies) if name != "balanced-forest"):
        cited = f" ({entry(name).citation})" * bool(entry(name).citation)
        used.append(
            "random undersampling of the largest classes" if name == "thin" else name + cited
        )
    if not used:
        return "Class imbalance was left to the decision rule, with no weights or resampling."
    return (
        f"Class imbalance was handled with {' and '.join(used)}, on training rows only, and "
        "probabilities were then restored to the observed class shares."
    )


def _decision(data: Dataset, recipes: list[Recipe], aim: Aim, training: Training) -> str:
    rule = training.layer.rule
    choice = "the class with the highest expected gain"
    if isinstance(rule, ThresholdRule):
        choice = (
            f"{data.target.classes[rule.positive]!r} at a probability of "
            f"{rule.threshold:.4g} or more"
        )
    blended = "averaged with maximum-likelihood weights shrunk towards equality, then " * (
        len(recipes) > 1
    )
    return (
        f"Out-of-fold probabilities were {blended}calibrated by temperature scaling with class "
        f"offsets. The decision rule aimed at {aim.words}, and predicts {choice}. The final model "
        "was refitted to all training rows."
    )

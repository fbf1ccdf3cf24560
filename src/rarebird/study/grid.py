"""Which recipes a comparison runs, and which of them can be its baseline."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product

from rarebird.catalog import ENTRIES, SLOTS, Step
from rarebird.data.dataset import Dataset
from rarebird.errors import one_of
from rarebird.study.neural import after_pretraining, neural_learner, on_network, takes_loss
from rarebird.study.recipe import Recipe, pinned, pinned_encoding, resamples
from rarebird.study.shortlist import usual_encoder

DECISIONS = ("tuned", "plain")

# One method of each family: over- and undersampling, interpolation, cleaning, and clustering;
# then cost-sensitive boosting, resampled boosting and balanced bagging. Class weights join them.
_SAMPLERS = ("ros", "rus", "smote", "mc-ccr", "scut")
_ENSEMBLES = ("adac2", "rusboost", "balanced-forest")
_REMEDIES = {entry.name for entry in ENTRIES if entry.remedy}


@dataclass(frozen=True)
class Contender:
    recipe: Recipe
    #: "tuned" for the decision layer, or "plain" for the learner's own likeliest class.
    decisions: str = "tuned"

    @property
    def levels(self) -> dict[str, str]:
        """What it has in each slot."""
        slots = {slot: " + ".join(map(str, self.recipe.in_slot(slot))) or "none" for slot in SLOTS}
        return slots | {"decisions": self.decisions}


@dataclass(frozen=True)
class Grid:
    contenders: list[Contender]
    #: Whichever of these scores best is the baseline.
    baselines: list[Contender]
    #: Whether the user named the baseline, which may then be a remedy itself.
    named: bool = False


def without_remedy(recipe: Recipe) -> Recipe | None:
    """The same recipe with no remedy among its steps, or None if its learner is one."""
    if recipe.in_slot("pretrain"):
        return None
    # The same training with the plain loss, so that a loss gets no credit for the optimiser.
    plain = Step("cross-entropy") if recipe.steps[-1].name == "mlp" else None
    steps = (plain if step.slot == "loss" else step for step in recipe.steps if not resamples(step))
    *first, learner = filter(None, steps)
    arguments = dict(learner.arguments)
    if arguments.get("balance"):
        del arguments["balance"]
    learner = Step(learner.name, tuple(arguments.items()))
    text = str(learner).lower()
    if _REMEDIES.intersection(re.findall(r"[\w-]+", text)) or re.search(
        r"balance=[0.]*[1-9]", text
    ):
        return None
    return Recipe.of(*first, learner)


def make_grid(
    data: Dataset,
    slots: Mapping[str, Sequence[str]],
    listed: Sequence[str],
    decisions: Sequence[str],
    baseline: str | None,
    network: str | None = None,
) -> Grid:
    for kind in decisions:
        one_of("--decisions", kind, DECISIONS)
    encoder = usual_encoder(data)
    usual = Step("lightgbm" if data.columns and encoder.name == "columns" else "logistic")
    given = {slot: [pinned(text, slot) for text in slots[slot]] for slot in SLOTS[1:]}
    encoders = [pinned_encoding(text, encoder) for text in slots["encode"]] or [(encoder,)]
    if any(given["loss"]):
        on_features = any([*slots["encode"], *given["pretrain"], *given["select"]])
        given["learner"] = given["learner"] or [neural_learner(data, on_features=on_features)]
    # A loss passes over the learners that cannot take it, if there is one that can.
    neural = [own for own in given["learner"] if own and takes_loss(own)] or given["learner"]

    def steps(chosen: Sequence[Step | None]) -> Recipe:
        method, selector, sampler, loss, learner = chosen
        if method and not learner:
            learner = after_pretraining(data, method, directly=not (selector or sampler))
        return Recipe.of(
            method, selector, sampler, loss if learner in neural else None, learner or usual
        )

    def finished(recipe: Recipe) -> Recipe:
        return Recipe(on_network(recipe.steps, network)).checked()

    choices = [given[slot] or [None] for slot in SLOTS[1:]]
    recipes = [steps(rest).encoded(first) for first in encoders for rest in product(*choices)]
    if listed and not any(given[slot] for slot in SLOTS[1:]):
        recipes = []
    elif (
        len(recipes) == 1
        and not (listed or given["sampler"] or given["loss"] or given["pretrain"])
        and _is_bare(recipes[0])
    ):
        recipes = _families(recipes[0], multilabel=data.labels is not None)
    recipes += [Recipe.parse(text).encoded(step) for step in encoders for text in listed]
    recipes = list(dict.fromkeys(map(finished, recipes)))

    if baseline is not None:
        references = [finished(Recipe.parse(baseline).encoded(encoders[0]))]
    elif all(map(_is_bare, recipes)):
        references = [Recipe.of(*(step for step in recipes[0].steps if step.slot != "select"))]
    else:
        # A remedy must beat every learner left alone, or it would get a better learner's credit.
        references = list(filter(None, map(without_remedy, recipes)))
        if not references or any(recipe.in_slot("pretrain") for recipe in recipes):
            references.append(Recipe.of(*encoders[0], usual))
    baselines = [Contender(recipe) for recipe in dict.fromkeys(references)]
    asked = [Contender(recipe, kind) for recipe in recipes for kind in decisions or ["tuned"]]
    return Grid(list(dict.fromkeys(baselines + asked)), baselines, baseline is not None)


def _is_bare(recipe: Recipe) -> bool:
    return without_remedy(recipe) == recipe


def _families(bare: Recipe, *, multilabel: bool) -> list[Recipe]:
    *first, learner = bare.steps
    return [
        bare,
        Recipe.of(*first, learner.with_default("balance", 1)),
        *(Recipe.of(*first, name, learner) for name in _SAMPLERS + ("mlsmote",) * multilabel),
        *(Recipe.of(*first, name) for name in _ENSEMBLES if any(step.encodes for step in first)),
    ]

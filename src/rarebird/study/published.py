"""What a study file may say beside its grid: short names, and figures from elsewhere."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from rarebird.catalog import SLOTS, Step
from rarebird.errors import RarebirdError, suggest
from rarebird.study.neural import on_network
from rarebird.study.recipe import Recipe, pinned, pinned_encoding

METRICS = (
    "accuracy",
    "balanced_accuracy",
    "macro_f1",
    "kappa",
    "mcc",
    "roc_auc",
    "average_precision",
    "brier",
)


@dataclass(frozen=True)
class Reference:
    """Figures for the recipes that have these `levels`, whatever they have in other slots."""

    source: str
    levels: dict[str, str]
    metrics: dict[str, float]


def _level(slot: str, text: str) -> str:
    """A slot's value as results spell it."""
    steps = pinned_encoding(text, Step("ngrams")) if slot == "encode" else [pinned(text, slot)]
    return " + ".join(str(step) for step in steps if step) or "none"


def read_references(
    given: Any, grid: Mapping[str, Sequence[str]], more_recipes: bool
) -> list[Reference]:
    """From tables of `source`, slots and metrics.

    A list of figures follows the order of `grid`, over the slots that its table leaves open.
    """
    found: list[Reference] = []
    keys = ["source", *SLOTS, *METRICS]
    for table in given if isinstance(given, list | tuple) else [] if given is None else [given]:
        if not isinstance(table, Mapping) or not table.keys() & {*METRICS}:
            raise RarebirdError('A reference needs a figure, as in {learner = "knn", mcc = 0.8}.')
        for key in table.keys() - keys:
            raise RarebirdError(f"A reference has no key {key!r}. {suggest(key, keys)}")
        fixed = {slot: _level(slot, table[slot]) for slot in SLOTS if slot in table}
        for slot, own in fixed.items():
            if grid[slot] and not more_recipes and own not in (_level(slot, t) for t in grid[slot]):
                raise RarebirdError(f"A reference has the {slot} {own!r}, which the grid lacks.")
        free = {
            slot: [_level(slot, text) for text in grid[slot]]
            for slot in SLOTS
            if len(grid[slot]) > 1 and slot not in fixed
        }
        cells = [fixed | dict(zip(free, own, strict=True)) for own in product(*free.values())]
        for name in (name for name in METRICS if name in table):
            listed = isinstance(table[name], list)
            places, values = (cells, table[name]) if listed else ([fixed], [table[name]])
            if len(places) != len(values):
                raise RarebirdError(
                    f"A reference lists {len(values)} figures for {len(places)} recipes."
                )
            for levels, value in zip(places, values, strict=True):
                if not isinstance(value, int | float) or not -1 <= value <= 1 + (name == "brier"):
                    raise RarebirdError(f"A reference's {name} is a fraction, not {value!r}.")
                if levels and any(r.levels == levels and name in r.metrics for r in found):
                    raise RarebirdError(f"Two references give the {name} of one recipe. Keep one.")
                found.append(
                    Reference(str(table.get("source", "the paper")), levels, {name: value})
                )
    return found


def spelt_names(names: Mapping[str, str] | None, network: str | None = None) -> dict[str, str]:
    """Each run of steps, as results spell it, and its short name."""
    spelt = {}
    for name, text in (names or {}).items():
        steps = on_network(Recipe.steps_of(text), network)
        spelt[" + ".join(map(str, steps))] = str(name)
    return spelt

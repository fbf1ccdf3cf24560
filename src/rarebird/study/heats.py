"""On a large table the forests take most of the time, so they must earn it in the first fold."""

from collections.abc import Sequence

import numpy as np

from rarebird.arrays import Floats, Ints
from rarebird.decision import blend_weights
from rarebird.study.recipe import Recipe

_FORESTS = ("oblique-forest", "extra-trees", "balanced-forest")  # the slowest first
_ROWS, _RARE_ROWS = 1_000, 100  # that the fold needs, in all and outside the commonest class
_SLACK = 0.003  # of the blend's log loss


def on_trial(recipes: Sequence[Recipe], Y: Ints) -> list[Recipe]:
    """The members that a fold with these labels can judge."""
    forests = [own for name in _FORESTS for own in recipes if own.steps[-1].name == name]
    enough = len(Y) >= _ROWS and all(len(y) - np.bincount(y).max() >= _RARE_ROWS for y in Y.T)
    return forests if enough and len(forests) < len(recipes) else []


def idle(tried: Sequence[Recipe], likelihoods: Sequence[dict[Recipe, Floats]]) -> list[Recipe]:
    """Those that can all go at next to no cost to any label's blend.

    A likelihood is the probability that a member gave to each row's own class.
    """

    def losses(without: list[Recipe]) -> Floats:
        found = []
        for members in likelihoods:
            own = np.array([p for recipe, p in members.items() if recipe not in without])
            mixture = blend_weights(own, np.ones(own.shape[1]), converge=True)
            found.append(-np.log(mixture @ own + 1e-9).mean())
        return np.array(found)

    gone, allowed = list[Recipe](), losses([]) * (1 + _SLACK)
    for recipe in tried:
        if (losses([*gone, recipe]) <= allowed).all():
            gone.append(recipe)
    return gone

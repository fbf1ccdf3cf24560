"""The recipes that `fit` blends."""

from collections.abc import Mapping
from typing import NamedTuple

from rarebird.catalog import SLOTS, Step
from rarebird.data.dataset import Dataset
from rarebird.errors import RarebirdError, one_of
from rarebird.study.recipe import Recipe, pinned


class _Member(NamedTuple):
    learner: str
    #: The most rows that it trains on, in a table of up to `_WIDTH` columns.
    rows: int
    #: Whether it copes with many thousands of sparse columns.
    sparse: bool = False


_WIDTH = 40

# The slowest come first, so that the cores finish together. Half-strength class weights let a
# learner attend to rare classes; the runner takes their effect out of the probabilities again.
_BOOSTED = _Member("lightgbm:balance=0.5", 250_000, sparse=True)
_LINEAR = _Member("logistic:balance=0.5", 250_000, sparse=True)
_KERNEL = _Member("fourier-kernel:balance=0.5", 60_000)
_STANDARD = (
    _Member("oblique-forest:trees=80", 30_000),
    _Member("extra-trees:trees=50,features=0.8", 30_000),
    _BOOSTED,
    _Member("mlp:balance=0.5", 60_000),
    _Member("balanced-forest:trees=50,least=20", 30_000),
    _KERNEL,
    _LINEAR,
    _Member("discriminant", 60_000),
)
_THOROUGH = (
    _Member("oblique-forest:trees=400", 60_000),
    _Member("extra-trees:trees=300,features=0.8", 60_000),
    _Member("lightgbm:balance=0.5,care=4", 1_000_000, sparse=True),
    _Member("lightgbm:balance=0.5,care=4,random_cuts=true", 1_000_000),
    _Member("lightgbm:balance=0.5,care=2,leaves=5,features=0.4", 1_000_000),
    _Member("mlp:balance=0.5,units=96,steps=200", 200_000),
    _Member("balanced-forest:trees=200,least=20", 60_000, sparse=True),
    _Member("fourier-kernel:balance=0.5,frequencies=384", 120_000),
    _LINEAR,
    _Member("discriminant", 250_000),
)
EFFORTS = {
    "quick": (_BOOSTED, _KERNEL, _LINEAR),
    "standard": _STANDARD,
    "thorough": _THOROUGH,
}


def usual_encoder(data: Dataset) -> Step:
    return Step("ngrams" if any(c.kind == "text" for c in data.columns.values()) else "columns")


def shortlist(
    data: Dataset, effort: str, pins: Mapping[str, str | None], recipe: str | None
) -> list[Recipe]:
    """The effort's members, with any step that the user pinned in place of their own."""
    one_of("--effort", effort, EFFORTS)
    encoder, selector, sampler, learner = (pinned(pins[slot], slot) for slot in SLOTS)
    encoder = encoder or usual_encoder(data)
    if recipe is not None:
        if selector or sampler or learner:
            raise RarebirdError(
                "--recipe gives all the steps. Leave out --select, --sampler and --learner."
            )
        return [Recipe.parse(recipe).encoded(encoder)]
    if learner:
        return [Recipe.of(encoder, selector, sampler, learner)]
    kinds = {column.kind for column in data.columns.values()}
    members = EFFORTS[effort]
    if not kinds:
        members = tuple(member for member in members if member.sparse)
    if "text" in kinds and encoder.name != "columns":
        return [Recipe.of(encoder, selector, sampler, _LINEAR.learner)]
    scale = min(1.0, _WIDTH / max(len(data.columns), 1))
    budgets = [max(int(member.rows * scale), 5_000) for member in members]
    # One cut before the encoder, which all members share, and a further one for the slow ones.
    first = _thin(max(budgets), len(data.y))
    return [
        Recipe.of(
            first,
            encoder,
            selector,
            _thin(rows, min(len(data.y), max(budgets))),
            sampler,
            member.learner,
        )
        for member, rows in zip(members, budgets, strict=True)
    ]


def _thin(rows: int, available: int) -> Step | None:
    return Step("thin", (("rows", rows),)) if available > rows else None

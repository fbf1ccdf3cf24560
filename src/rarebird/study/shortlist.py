"""The recipes that `fit` blends."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from rarebird.catalog import SLOTS, Step
from rarebird.data.dataset import Dataset
from rarebird.data.frames import text_columns
from rarebird.errors import RarebirdError, one_of
from rarebird.photos import photo_columns
from rarebird.study.neural import after_pretraining, neural_learner
from rarebird.study.photos import photo_members, require_photos
from rarebird.study.recipe import Recipe, pinned, pinned_encoding, thin
from rarebird.study.text import require_text, screening, text_members


class _Member(NamedTuple):
    learner: str
    #: The most rows that it trains on, in a table of up to `_WIDTH` columns.
    rows: int
    #: Whether it copes with many thousands of sparse columns.
    sparse: bool = False


_WIDTH = 40
#: In a far wider table, the members but for these see only this many features, or half the rows.
#: The trees among them find what a screen of means misses, such as a value that is bad both ways.
_SCREENED, _UNSCREENED = 500, ("lightgbm", "extra-trees", "logistic", "discriminant")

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
    if photo_columns(data.features):
        return Step("photos")
    return Step("ngrams" if any(c.kind == "text" for c in data.columns.values()) else "columns")


def shortlist(
    data: Dataset, effort: str, pins: Mapping[str, str | None], recipe: str | None
) -> list[Recipe]:
    """The effort's members, with any step that the user pinned in place of their own."""
    one_of("--effort", effort, EFFORTS)
    method, selector, sampler, loss, learner = (pinned(pins[slot], slot) for slot in SLOTS[1:])
    encoding = pinned_encoding(pins["encode"], usual_encoder(data))
    if recipe is not None:
        if method or selector or sampler or loss or learner:
            raise RarebirdError(
                "--recipe gives all the steps. Leave out --pretrain, --select, --sampler, --loss "
                "and --learner."
            )
        return [_suited(data, Recipe.parse(recipe).encoded(encoding).checked())]
    if loss and not learner:
        learner = neural_learner(data, on_features=bool(method or selector or pins["encode"]))
    if method and not learner:
        learner = after_pretraining(data, method, directly=not (selector or sampler))
    if learner:
        alone = Recipe.of(method, selector, sampler, loss, learner).encoded(encoding)
        return [_suited(data, alone.checked())]
    _suited(data, Recipe(encoding))
    if encoding[-1].name == "photos":
        own = photo_members(data, effort, encoding[-1], selector, sampler)
        return [Recipe.of(*encoding[:-1], *member.steps) for member in own]
    members = [member for member in EFFORTS[effort] if data.columns or member.sparse]
    trends = [Step("trends")] * (bool(data.sequences.measures) and Step("trends") not in encoding)
    if usual_encoder(data).name == "columns" or encoding[-1].name == "columns":
        return _on_columns(
            data, members, (*encoding[:-1], *trends, encoding[-1]), selector, sampler
        )
    *prepared, encoder = encoding
    first = (*screening(data), *prepared, *trends)
    named = None if encoder == Step("ngrams") and (prepared or not pins["encode"]) else encoder
    recipes = text_members(data, effort, named, selector, sampler)
    if len(text_columns(data.features)) < len(data.columns):
        recipes += _on_columns(data, members, (Step("columns"),), selector, sampler)
    return [Recipe.of(*first, *own.steps) for own in recipes]


def _suited(data: Dataset, recipe: Recipe) -> Recipe:
    return require_photos(data, require_text(data, recipe))


def _on_columns(
    data: Dataset,
    members: Sequence[_Member],
    encoding: Sequence[Step],
    selector: Step | None,
    sampler: Step | None,
) -> list[Recipe]:
    scale = min(1.0, _WIDTH / max(len(data.columns), 1))
    budgets = [max(int(member.rows * scale), 5_000) for member in members]
    # One cut before the encoder, which all members share, and a further one for the slow ones.
    first = thin(max(budgets), len(data.y))
    kept = max(_SCREENED, min(len(data.y), max(budgets)) // 2)
    screen = Step("anova", (("k", kept),)) if len(data.columns) > 2 * kept else None
    return [
        Recipe.of(
            first,
            *encoding,
            selector or (None if member.learner.startswith(_UNSCREENED) else screen),
            thin(rows, min(len(data.y), max(budgets))),
            sampler,
            member.learner,
        )
        for member, rows in zip(members, budgets, strict=True)
    ]

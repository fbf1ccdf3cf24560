"""The members of the shortlist that look at photos, and what tells a strange photo."""

import numpy as np

from rarebird.arrays import Floats
from rarebird.catalog import ON_PHOTOS, Step
from rarebird.data.dataset import Dataset
from rarebird.data.folds import make_folds
from rarebird.data.prepare import only_photos
from rarebird.encoders import UsesNetwork
from rarebird.errors import RarebirdError
from rarebird.forms import Backbone, Familiar, Form
from rarebird.method import new_seed
from rarebird.neural.vision.sources import DEFAULT_NETWORK
from rarebird.photos import photo_columns
from rarebird.study.recipe import Recipe, thin

_LINEAR, _TREES = "logistic:balance=0.5", "lightgbm:balance=0.5,features=0.2"
_TUNED_ROWS, _SHARPER = 10_000, 224
_LARGER, _LARGER_SIDE = "dinov2-base", 168
_CENTRES, _PER_CENTRE, _SAMPLE = 64, 8, 4_000
_WIDTH = 16  # Pooled features begin with the last class token, which is this part of them.


def require_photos(data: Dataset, recipe: Recipe) -> Recipe:
    """Also finds the weights, so that their absence costs no wait."""
    for step in recipe.steps:
        if step.name in ON_PHOTOS and not photo_columns(data.features):
            raise RarebirdError(
                f"{step.name!r} looks at photos, and there are none. Give a folder of them, a "
                "column of their paths, or --photos."
            )
    for step in recipe.loading:
        if step.name in ON_PHOTOS or (step.slot == "pretrain" and photo_columns(data.features)):
            step.make().outside_inputs()
    return recipe


def photo_members(
    data: Dataset, effort: str, encoder: Step, selector: Step | None, sampler: Step | None
) -> list[Recipe]:
    """The slowest first."""
    heads = [_LINEAR] if only_photos(data.features) else [_TREES, _LINEAR]
    recipes = [Recipe.of(encoder, selector, sampler, head) for head in heads]
    if effort != "thorough":
        return recipes
    given = dict(encoder.arguments)
    model, side = given.get("model", DEFAULT_NETWORK), given.get("side")
    if model == DEFAULT_NETWORK:
        recipes.insert(0, Recipe.of(_second_look(data, encoder), selector, sampler, _LINEAR))
    tuned = Step.parse(
        f"cnn:balance=0.5,batch=16,frozen=0.66,epochs={int(np.clip(6_000 / len(data.y), 2, 8))}"
    )
    tuned = tuned.with_default("side", side) if side else tuned
    return [
        Recipe.of(thin(_TUNED_ROWS, len(data.y)), sampler, tuned.with_default("model", model)),
        *dict.fromkeys(recipes),
    ]


def _second_look(data: Dataset, encoder: Step) -> Step:
    """Through the larger network, or without its weights through the same one at more pixels."""
    larger = Step(encoder.name, tuple(own for own in encoder.arguments if own[0] != "model"))
    larger = larger.with_default("model", _LARGER).with_default("side", _LARGER_SIDE)
    try:
        larger.make().outside_inputs()
    except RarebirdError as error:
        data.note("method-note", None, f"--effort thorough did without its larger network. {error}")
        return encoder.with_default("side", _SHARPER)
    return larger


def network_cost(recipe: Recipe) -> dict[str, float]:
    for method in (step.make() for step in recipe.loading if step.name in ON_PHOTOS):
        if isinstance(method, UsesNetwork):
            from rarebird.neural.vision.network import cost

            return dict(
                zip(("parameters", "photos_per_second"), cost(*method.network()), strict=True)
            )
    return {}


def familiar(data: Dataset, scorer: Form, seed: int) -> Familiar | None:
    """Centres of the training photos, and how far from them an unseen one of the same kind gets."""
    from sklearn.cluster import KMeans

    networks = [part for part in scorer.parts() if isinstance(part, Backbone)]
    if not networks or not (names := photo_columns(data.features)):
        return None
    backbone = min(networks, key=lambda own: (len(own.names), own.side))
    rng = np.random.default_rng([seed, 7])
    rows = np.sort(rng.permutation(np.flatnonzero(data.features[names[0]].notna()))[:_SAMPLE])
    together = None if data.together is None else data.together[rows]
    if len(rows) < 2 * _PER_CENTRE or (together is not None and not np.ptp(together)):
        return None
    vectors = backbone.embed(data.features[names[0]].iloc[rows])[0].astype(np.float32)
    if backbone.pooled and "vit" in backbone.name:
        vectors = vectors[:, : vectors.shape[1] // _WIDTH]
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9

    def fitted(own: Floats, limit: float) -> Familiar:
        size = int(np.clip(len(np.unique(own[:, :4], axis=0)) // _PER_CENTRE, 1, _CENTRES))
        centres = KMeans(size, max_iter=20, random_state=new_seed(rng)).fit(own).cluster_centers_
        return Familiar(
            names[0],
            backbone,
            centres / (np.linalg.norm(centres, axis=1, keepdims=True) + 1e-9),
            limit,
        )

    half = make_folds(data.y[rows], together, 2, seed) == 0
    unseen = np.r_[
        tuple(fitted(vectors[side], 0).distances(vectors[~side]) for side in (half, ~half))
    ]
    return fitted(vectors, float(np.quantile(unseen, 0.99, method="higher")))

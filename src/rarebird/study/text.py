"""The members of the shortlist that read text."""

from rarebird.catalog import ON_TEXT, Step
from rarebird.data.dataset import Dataset
from rarebird.data.frames import text_columns
from rarebird.errors import RarebirdError
from rarebird.extras import how_to_install, installed
from rarebird.forms import written
from rarebird.neural.weights import Encoder
from rarebird.photos import photo_columns
from rarebird.study.recipe import Recipe, thin

_LINEAR = "logistic:balance=0.5"
# What each member may train on. These keep two folds at once within about 3 GB.
_NGRAM_CHARACTERS, _WORD_CHARACTERS = 6_000_000, 60_000_000
_EMBEDDED_ROWS, _TUNED_ROWS = 40_000, 30_000
_SAMPLE = 1_000  # texts that show whether an encoder can read them
_MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def require_text(data: Dataset, recipe: Recipe) -> Recipe:
    for step in recipe.steps:
        if step.name in ON_TEXT and not text_columns(data.features):
            cure = "Name one with --kind COL=text."
            if photo_columns(data.features):
                cure += " If --encode meant an encoder of photos, there is none at that path."
            raise RarebirdError(
                f"{step.name!r} reads text, and no column that is used was taken for text. {cure}"
            )
    return recipe


def screening(data: Dataset) -> list[Step]:
    """The step that drops the columns which add nothing, if there is any that could go."""
    if len(data.columns) < 2 or data.insisted >= data.columns.keys():
        return []
    kept = "+".join(name for name in data.columns if name in data.insisted)
    return [Step("useful-columns", (("keep", kept),) if kept else ())]


def text_members(
    data: Dataset, effort: str, named: Step | None, selector: Step | None, sampler: Step | None
) -> list[Recipe]:
    """The slowest first. A `named` pretrained encoder replaces the default, and any other all."""
    names, n = text_columns(data.features), len(data.y)
    length = sum(data.features[name].str.len().clip(upper=20_000).mean() for name in names) + 1

    def recipe(rows: float, encoder: Step | str, learner: str, *more: str) -> Recipe:
        return Recipe.of(thin(max(int(rows), 2_000), n), encoder, selector, *more, sampler, learner)

    rows = _NGRAM_CHARACTERS / length
    if named and named.name != "sentences":
        return [
            recipe(_WORD_CHARACTERS / length if named.name == "weka-bow" else rows, named, _LINEAR)
        ]
    recipes = [recipe(rows, "ngrams", _LINEAR)]
    if n > rows:
        recipes.append(recipe(_WORD_CHARACTERS / length, "ngrams:characters=false", _LINEAR))
    if len(names) < len(data.columns):
        strongest = () if selector else ("anova:k=300",)
        recipes.append(recipe(rows, "ngrams", "lightgbm:balance=0.5", *strongest))
    if named:
        named.make().encoder()
    if encoder := named or (None if effort == "quick" else _default_encoder(data, names)):
        heads = _LINEAR, "fourier-kernel:balance=0.5,gamma=0.1"
        recipes[:0] = [recipe(_EMBEDDED_ROWS, encoder, head) for head in heads]
        if effort == "thorough":
            shared = (
                pair for pair in encoder.arguments if pair[0] in ("model", "revision", "tokens")
            )
            recipes.insert(
                0, Recipe.of(thin(_TUNED_ROWS, n), sampler, Step("fine-tune", tuple(shared)))
            )
    return recipes


def _default_encoder(data: Dataset, names: list[str]) -> Step | None:
    """None, with a finding, where n-grams have to do alone."""
    step, why = Step("sentences"), None
    if not installed("torch", "transformers"):
        why = f"A pretrained encoder is usually more accurate. {how_to_install('torch')}"
    else:
        try:
            encoder = step.make().encoder()
        except RarebirdError as error:
            why = str(error)
        else:
            sample = data.features[:: 1 + len(data.y) // _SAMPLE]
            if not any(_can_read(encoder, written(sample[name])[0]) for name in names):
                why = (
                    f"The English encoder {encoder.name!r} cannot read this text. Try one that "
                    f"can, such as --encode {_MULTILINGUAL}."
                )
    if why:
        data.note("ngrams-only", None, f"The text was read as n-grams alone. {why}")
    return None if why else step


def _can_read(encoder: Encoder, texts: list[str]) -> bool:
    """Not if it spells most words out letter by letter, or has no token for them."""
    from rarebird.neural.text import tokenize

    texts = [text[:200] for text in texts]
    ids = tokenize(encoder, texts, 512)
    tokens = sum(len(own) - 2 for own in ids)
    unknown = sum(own.count(encoder.tokenizer.unk_token_id) for own in ids)
    return unknown < 0.2 * tokens and sum(map(len, texts)) > 1.7 * tokens

"""How --pretrain, --loss and --network fit in with a recipe's other steps."""

from collections.abc import Sequence
from itertools import pairwise

from rarebird.catalog import NETWORKS, ON_PHOTOS, Step, entry
from rarebird.data.dataset import Dataset
from rarebird.data.frames import text_columns
from rarebird.errors import RarebirdError
from rarebird.photos import photo_columns

# A firm penalty, since class weights do nothing where a network has made its rows separable.
PROBE, OWN = Step("logistic", (("balance", 1), ("c", 0.1))), Step("own-classifier")
#: The encoders whose work a method does itself, when it is given the table.
_READERS = ("columns", "ngrams", "photos")


def takes_loss(learner: Step) -> bool:
    return "loss" in learner.make().get_params()


def trains_on_photos(step: Step) -> bool:
    return step.slot == "pretrain" or (step.name in ON_PHOTOS and takes_loss(step))


def neural_learner(data: Dataset, *, on_features: bool) -> Step:
    """The one for a loss. `on_features` is for where an earlier step has made them."""
    if on_features:
        return Step("mlp")
    if photo_columns(data.features):
        return Step("cnn")
    if text_columns(data.features):
        return Step("fine-tune")
    return Step("gru" if data.sequences.measures else "mlp")


def after_pretraining(data: Dataset, method: Step, *, directly: bool) -> Step:
    """A linear probe, or its own classifier if no step comes between and that sees every column."""
    seen = photo_columns(data.features)[:1] or data.sequences.names or data.columns
    return OWN if directly and len(seen) == len(data.columns) and method.make().one_stage else PROBE


def fine_tuning(encoder: Step, learner: Step) -> Step:
    """The learner, starting from the network that the encoder names unless it names its own."""
    from rarebird.encoders import EncoderFile  # here, since `predict` must not load scikit-learn

    given = dict(encoder.arguments) if encoder.name == "photos" else {}
    if "model" not in given or not trains_on_photos(learner):
        return learner
    if learner.name not in NETWORKS and "model" not in dict(learner.arguments):
        for key in given.keys() & {"model", "side"}:
            learner = learner.with_default(key, given[key])
    elif EncoderFile.at(given["model"]) and dict(learner.arguments).get("model") != given["model"]:
        raise RarebirdError(
            f"'{learner}' names a network of its own. To fine-tune the encoder {given['model']}, "
            "use --learner cnn with no model."
        )
    return learner


def with_start(encoding: Sequence[Step], method: Step, learner: Step) -> tuple[Step, ...]:
    """The steps up to `method`, which starts from any network that the others name."""
    *prepared, encoder = encoding
    if encoder.name not in _READERS:
        return *encoding, method
    given = dict(encoder.arguments) if encoder.name == "photos" else {}
    given |= {"pretrained": True} if "model" in given else {}
    if trains_on_photos(learner):
        given |= {"model": learner.name} if learner.name in NETWORKS else {}
        given |= dict(learner.arguments)
    given |= {"cell": learner.name} if learner.name in ("gru", "lstm") else {}
    usual = method.make()
    for key in given.keys() & {"model", "side", "pretrained", "cell"}:
        if dict(method.arguments).get(key, given[key]) != given[key]:
            raise RarebirdError(
                f"'{method}' has another {key} than the {given[key]} of --encode or --learner, "
                "but they share one network. Give it in one place."
            )
        if getattr(usual, key) != given[key]:
            method = method.with_default(key, given[key])
    return *prepared, method


def on_network(steps: Sequence[Step], network: str | None) -> tuple[Step, ...]:
    """With --network's settings in each step that trains one, where it has none of its own."""
    if network is None:
        return tuple(steps)
    try:
        (settings := Step.parse(f"cnn:{network}")).make()
    except RarebirdError as error:
        raise RarebirdError(
            f"--network takes the arguments of cnn, as in epochs=50. {error}"
        ) from error

    def filled(step: Step) -> Step:
        known = step.make().get_params().keys() - ({"model"} if step.name in NETWORKS else set())
        for key, value in settings.arguments:
            step = step.with_default(key, value) if key in known else step
        return step

    return tuple(filled(step) if trains_on_photos(step) else step for step in steps)


def check_order(steps: Sequence[Step], name: str) -> None:
    *first, learner = steps
    for step, following in pairwise(steps):
        if step.slot == "loss" and (
            following.slot != "learner"
            or not takes_loss(following)
            or "loss" in dict(following.arguments)
        ):
            raise RarebirdError(
                f"In {name!r}, the loss {step.name!r} needs a neural learner straight after it: "
                "mlp, gru, lstm, fine-tune, cnn or a named network."
            )
    methods = [step for step in first if step.slot == "pretrain"]
    if len(methods) > 1:
        raise RarebirdError(f"{name!r} pretrains twice. Keep one method.")
    if learner.name == OWN.name and not (
        methods and first[-1] == methods[0] and methods[0].make().one_stage
    ):
        raise RarebirdError(
            f"In {name!r}, {OWN.name!r} must come straight after bcl, proco or hcle."
        )


def goes_on(steps: Sequence[Step]) -> bool:
    """Whether the learner takes up the pretrained network itself, rather than its embedding."""
    learner = steps[-1]
    return entry(learner.name).before_encoder and "pretrainer" in getattr(
        learner.make(), "asks", ()
    )

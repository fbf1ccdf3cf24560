"""`Classifier` and the verbs, which the command line only calls. Each loads on first use."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rarebird.workflows._audit import audit
    from rarebird.workflows._classifier import Classifier, load
    from rarebird.workflows._command import command_line
    from rarebird.workflows._compare import compare
    from rarebird.workflows._demo import demo
    from rarebird.workflows._explain import explain
    from rarebird.workflows._label import label
    from rarebird.workflows._overview import overview
    from rarebird.workflows._predict import predict
    from rarebird.workflows._pretrain import pretrain
    from rarebird.workflows._read import read
    from rarebird.workflows._resample import resample
    from rarebird.workflows._service import Service
    from rarebird.workflows._threshold import threshold
    from rarebird.workflows._verbs import evaluate, fit

__all__ = [
    "Classifier",
    "Service",
    "audit",
    "command_line",
    "compare",
    "demo",
    "evaluate",
    "explain",
    "fit",
    "label",
    "load",
    "overview",
    "predict",
    "pretrain",
    "read",
    "resample",
    "threshold",
]

_SHARED = {"Classifier": "classifier", "load": "classifier", "evaluate": "verbs", "fit": "verbs"}
_SHARED |= {"Service": "service", "command_line": "command"}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}._{_SHARED.get(name, name)}"), name)

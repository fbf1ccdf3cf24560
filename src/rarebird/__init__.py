"""Find the rare class in skewed data, and say honestly how well it works."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rarebird.errors import RarebirdError, RarebirdWarning
    from rarebird.workflows import (
        Classifier,
        audit,
        compare,
        evaluate,
        explain,
        fit,
        label,
        load,
        predict,
        pretrain,
        read,
        resample,
        threshold,
    )

__version__ = "0.1.0"

__all__ = [
    "Classifier",
    "RarebirdError",
    "RarebirdWarning",
    "audit",
    "compare",
    "evaluate",
    "explain",
    "fit",
    "label",
    "load",
    "predict",
    "pretrain",
    "read",
    "resample",
    "threshold",
]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `rarebird --help` does not wait for scikit-learn.
    if name not in __all__:
        raise AttributeError(f"module 'rarebird' has no attribute {name!r}")
    home = "errors" if name.startswith("Rarebird") else "workflows"
    return getattr(import_module(f"rarebird.{home}"), name)


def __dir__() -> list[str]:
    return __all__

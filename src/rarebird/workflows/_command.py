"""Settings as the command that a user would type."""

import os
import re
import shlex
import subprocess
import sys
from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Any

from rarebird.catalog import SLOTS, Step
from rarebird.data.options import as_list
from rarebird.study.recipe import Recipe
from rarebird.workflows._options import RunOptions


def fit_command(source: Any, options: RunOptions, recipe: Recipe, usual_encoder: Step) -> str:
    """The one that trains a recipe with a comparison's settings."""
    words = ["rarebird", "fit", _path(source, "DATA")]
    if all(step.make().labelled for step in recipe.in_slot("pretrain")):
        options = replace(options, unlabelled=None)
    for flag in fields(RunOptions):
        value = getattr(options, flag.name)
        if flag.name in ("test", "unlabelled") and value is not None:
            value = _path(value, flag.name.upper())
        if flag.name not in ("jobs", "device") and as_list(value) != as_list(flag.default):  # type: ignore[arg-type]
            words += _flag(flag.name, value)
    steps = recipe.steps[recipe.steps[0] == usual_encoder :]
    slots = [step.slot for step in steps]
    # As a flag, an encoder of photos would be the network that is pretrained.
    folded = "pretrain" in slots and any(step.name == "photos" for step in recipe.steps)
    steps = recipe.steps if folded else steps
    if slots == [slot for slot in SLOTS if slot in slots] and not folded:
        words += [word for step in steps for word in (f"--{step.slot}", str(step))]
    else:
        words += ["--recipe", " + ".join(map(str, steps))]
    return _quoted([*words, "-o", "best"])


def command_line(verb: str, source: str, flags: Mapping[str, Any]) -> str:
    """The command that does what the verb's function does with these keywords."""
    return _quoted(["rarebird", verb, source, *(w for pair in flags.items() for w in _flag(*pair))])


def _flag(name: str, value: Any) -> list[str]:
    flag = "-o" if name == "output" else f"--{name.replace('_', '-')}"
    if isinstance(value, bool):
        return [flag] * value
    texts = [f"{key}={own}" for key, own in value.items()] if isinstance(value, Mapping) else value
    return [word for text in as_list(texts) for word in (flag, text)]


def _quoted(words: list[str]) -> str:
    return " ".join(map(_for_windows, words)) if sys.platform == "win32" else shlex.join(words)


def _for_windows(word: str) -> str:
    r"""In quotes wherever cmd.exe or PowerShell would read more into it.

    >>> print(*map(_for_windows, [r"C:\data\a.csv", "G3<10", "knn:k=3,balance=1", "a b"]))
    C:\data\a.csv "G3<10" "knn:k=3,balance=1" "a b"
    """
    if re.fullmatch(r"[\w.:/\\=+-]+", word):
        return word
    return subprocess.list2cmdline([f" {word}"]).replace(" ", "", 1)  # A space makes it quote.


def _path(source: Any, otherwise: str) -> str:
    return os.path.expanduser(source) if isinstance(source, str | os.PathLike) else otherwise  # noqa: PTH111

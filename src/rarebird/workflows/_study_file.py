"""A study file: the flags of `compare`, in TOML."""

import os
import re
import tomllib
from dataclasses import fields
from pathlib import Path
from typing import Any

from rarebird.catalog import SLOTS, Step, unbracket
from rarebird.data.readers._text import read_text
from rarebird.errors import RarebirdError, suggest
from rarebird.files import typed_path
from rarebird.study.published import read_references, spelt_names
from rarebird.study.recipe import Recipe, pinned, pinned_encoding
from rarebird.workflows._options import CompareOptions, check_options

_KEYS = ["data", *(flag.name for flag in fields(CompareOptions))]
#: A file from someone else must not decide where data is sent, or what is overwritten.
_COMMAND_ONLY = ("scheduler", "output", "force")
_LISTS: tuple[str, ...] = ("target", "use", "drop", "keep", "kind", "id", "missing", "decisions")
_LISTS += ("sensitive", "sequence")
_STEPS = (*SLOTS, "recipe", "baseline")
_PATH = re.compile(r"\b((?:file|model|teacher)\s*=)(\([^()]*\)|[^,+()]+)")
_NUMBERS = ("folds", "repeats", "holdout", "seed", "jobs", "tolerance")


def is_study(source: Any) -> bool:
    return isinstance(source, str | Path) and Path(source).suffix.lower() == ".toml"


def read_study(source: str | Path) -> dict[str, Any]:
    """The file's settings, checked, with its paths taken from its own folder."""
    path = typed_path(source)
    try:
        given = tomllib.loads(read_text(path, None))
        given = _expanded(given, _names(given.get("names", {})), path.parent)
        settings = {name: value for key in given for name, value in [_setting(key, given[key])]}
        if len(settings) < len(given):
            raise RarebirdError("A key is given twice, with a hyphen and with an underscore.")
        # Against the file's own grid, which a flag may then change.
        grid = {slot: settings.get(slot, []) for slot in SLOTS}
        settings["reference"] = read_references(
            settings.get("reference"), grid, "recipe" in settings
        )
        check_options(CompareOptions(**{k: v for k, v in settings.items() if k != "data"}))
    except tomllib.TOMLDecodeError as error:
        raise RarebirdError(
            f"{path} is not valid TOML: {error}. Text goes in straight quotes, and a path with "
            "backslashes in single ones."
        ) from error
    except OSError as error:
        raise RarebirdError(f"Cannot read {path}. {error.strerror}.") from error
    except (ValueError, RecursionError) as error:  # ours, and that for a number of 5,000 digits
        raise RarebirdError(f"In {path}: {error}") from error
    for key in {"data", "test", "photos", "unlabelled"} & settings.keys():
        settings[key] = path.parent / typed_path(settings[key])
    aim, _, costs = settings.get("optimize", "").partition("=")
    if aim.strip().lower() == "cost":
        settings["optimize"] = f"cost={path.parent / typed_path(costs.strip())}"
    return settings


def _names(given: Any) -> dict[str, str]:
    if not isinstance(given, dict):
        raise RarebirdError('names is a table, as in names = {NB = "naive-bayes"}.')
    return {name: _recipe(value) for name, value in given.items()}


def spelt_out(text: str, names: dict[str, str]) -> str:
    """
    >>> spelt_out("W + vote-avg:members=NB+knn", {"W": "clean + weka-bow", "NB": "rus + weka-nb"})
    'clean + weka-bow + vote-avg:members=(rus + weka-nb)+knn'
    """

    def one(found: re.Match[str]) -> str:
        steps, inside = names.get(found[0].strip()), "members" in text[: found.start()]
        if steps is None or text[: found.start()].endswith("=") > inside:
            return found[0]
        return found[0].replace(
            found[0].strip(), f"({steps})" if inside and {*steps} & {*",+"} else steps
        )

    return re.sub(r"[^+=,()]++(?!=)", one, text)


def _expanded(value: Any, names: dict[str, str], folder: Path, key: str = "") -> Any:
    """With each short name spelt out, and each method's file taken from the study's folder."""

    def placed(path: str) -> str:
        beside = folder / unbracket(path)
        return f"({beside.absolute()})" if os.path.exists(beside) else path  # noqa: PTH110

    if isinstance(value, dict):
        inner = {own: own if key in ("", "reference") else key for own in value}
        inner |= {own: own for own in ("file", "model") if key in (*_STEPS, "names")}
        return {own: _expanded(item, names, folder, inner[own]) for own, item in value.items()}
    if isinstance(value, list):
        return [_expanded(item, names, folder, key) for item in value]
    if not isinstance(value, str) or key not in (*_STEPS, "names", "file", "model"):
        return value
    if key in ("file", "model") or (key == "encode" and {*value} & {*"/\\"} and ":" not in value):
        return placed(value)
    value = value if key == "names" else spelt_out(value, names)
    return _PATH.sub(lambda found: found[1] + placed(found[2].strip()), value)


def _setting(written: str, value: Any) -> tuple[str, Any]:
    key = written.replace("-", "_")
    if key in _COMMAND_ONLY:
        raise RarebirdError(f"{key!r} cannot be set in a study file. Give it as --{key}.")
    if key not in _KEYS:
        raise RarebirdError(f"There is no key {written!r}. {suggest(key, _KEYS)}")
    if key == "names":
        spelt_names(names := _names(value))
        return key, names
    if key == "reference":
        return key, value
    many = value if isinstance(value, list) else [value]
    if not many and key not in _LISTS[1:]:
        raise RarebirdError(f"{written!r} is empty. Fill it in or take it out.")
    if key in SLOTS:
        steps = [_recipe(item) if key == "encode" else _step(item) for item in many]
        for text in steps:
            pinned_encoding(text, Step("columns")) if key == "encode" else pinned(text, key)
        return key, steps
    if key in ("recipe", "baseline"):
        recipes = [_recipe(item) for item in (many if key == "recipe" else [value])]
        for text in recipes:
            Recipe.parse(text)
        return key, recipes if key == "recipe" else recipes[0]
    if key in _NUMBERS:
        return key, value
    if key == "kind" and isinstance(value, dict):
        return key, {name: _text(f"kind.{name}", kind) for name, kind in value.items()}
    return key, [_text(written, item) for item in many] if key in _LISTS else _text(written, value)


def _text(key: str, value: Any) -> str:
    if not isinstance(value, str | int | float):
        raise RarebirdError(f"{key!r} takes text or a number here, not {value!r}.")
    return str(value)


def _recipe(value: Any) -> str:
    """From text, a table for a lone learner, or a list of steps."""
    return " + ".join(map(_step, value if isinstance(value, list) else [value]))


def _step(value: Any) -> str:
    """
    >>> _step({"name": "stacking", "members": ["svm", ["smote", {"name": "knn", "k": 9}]]})
    'stacking:members=svm+(smote + knn:k=9)'
    """
    if isinstance(value, str):
        return value
    if not isinstance(value, dict) or not isinstance(value.get("name"), str):
        raise RarebirdError(
            f'A method is text, or a table such as {{name = "smote", k = 3}}, not {value!r}.'
        )
    arguments = [f"{key}={_argument(own)}" for key, own in value.items() if key != "name"]
    return f"{value['name']}:{','.join(arguments)}" if arguments else value["name"]


def _argument(value: Any) -> str:
    if not isinstance(value, list | dict | str):
        return str(value)
    members = map(_recipe, value if isinstance(value, list) else [value])
    return "+".join(f"({unbracket(text)})" if set(text) & set(",+") else text for text in members)

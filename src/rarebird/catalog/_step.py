"""A method with its arguments, as the user writes it: `NAME` or `NAME:key=value,key=value`."""

import os
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

from rarebird.catalog._entries import ENTRIES
from rarebird.catalog._entry import Entry, Trait
from rarebird.catalog._syntax import split_outside, unbracket
from rarebird.errors import RarebirdError, suggest
from rarebird.extras import how_to_install

#: In the folder that `pretrain` writes.
ENCODER_FILE = "encoder.safetensors"
NETWORKS, ON_PHOTOS, ON_TEXT = (
    frozenset(line.name for line in ENTRIES if trait in line.traits)
    for trait in (Trait.NETWORK, Trait.PHOTOS, Trait.TEXT)
)

Value = str | int | float | bool | None
_WORDS: dict[str, Value] = {"true": True, "false": False, "none": None}


def list_methods(slot: str | None = None) -> list[str]:
    """The catalogued names, of one slot or of all."""
    return [line.name for line in ENTRIES if slot in (None, line.slot)]


def entry(name: str, slot: str | None = None) -> Entry:
    """Look up a method's line in the catalogue."""
    found = next((line for line in ENTRIES if line.name == name), None)
    if found is None:
        raise RarebirdError(
            f"There is no method called {name!r}. {suggest(name, list_methods(slot))} "
            "`rarebird methods` describes them all."
        )
    if slot not in (None, found.slot):
        raise RarebirdError(f"{name!r} goes with --{found.slot}, not with --{slot}.")
    return found


def make_method(name: str, **arguments: Any) -> Any:
    """Build a catalogued method as an unfitted estimator."""
    try:
        method = entry(name).load()()
    except ModuleNotFoundError as error:
        raise RarebirdError(f"{name!r} needs {error.name}. {how_to_install('torch')}") from error
    known = method.get_params(deep=False)
    for key in sorted(arguments.keys() - known.keys()):
        hint = suggest(key, known) if known else "It takes none."
        raise RarebirdError(f"{name!r} has no argument {key!r}. {hint}")
    return method.set_params(**arguments)


def _value(text: str) -> Value:
    for number in (int, float):
        with suppress(ValueError):
            return number(text)
    return _WORDS.get(text.lower(), text)


def _names_weights(text: str) -> bool:
    """Whether it is a model's name on the Hugging Face hub or a path, rather than a method."""
    if text.partition(":")[0].strip().lower() in list_methods():
        return False
    return "/" in text or os.path.exists(text)  # noqa: PTH110  It never raises.


@dataclass(frozen=True)
class Step:
    """One catalogued method and its arguments.

    >>> step = Step.parse("lightgbm: rounds=50, balance=0.5")
    >>> str(step), step.slot
    ('lightgbm:balance=0.5,rounds=50', 'learner')
    """

    name: str
    arguments: tuple[tuple[str, Value], ...] = ()

    @classmethod
    def parse(cls, text: str, slot: str | None = None) -> Self:
        text = unbracket(str(text))
        if slot == "encode" and (text in NETWORKS or text.startswith(("timm/", "torchvision/"))):
            return cls("photos", (("model", text),))
        if slot == "encode" and _names_weights(text := os.path.expanduser(text)):  # noqa: PTH111
            ours = any(map(os.path.isfile, [text, f"{text}/{ENCODER_FILE}"]))
            model = f"({text})" if set(text) & set(",+") else text
            return cls("photos" if ours else "sentences", (("model", model),))
        name, _, rest = text.partition(":")
        if slot == "learner" and name.strip().lower() == "lexicon":
            name = "lexicon-alone"
        arguments: dict[str, Value] = {}
        for pair in filter(None, split_outside(rest, ",")):
            key, _, value = (part.strip() for part in pair.partition("="))
            key = key.replace("-", "_")
            if not key or not value or key in arguments:
                raise RarebirdError(
                    f"Cannot read {pair.strip()!r} in {text!r}. "
                    "Write NAME:key=value,key=value, with each key once."
                )
            arguments[key] = _value(value)
        return cls(entry(name.strip().lower(), slot).name, tuple(sorted(arguments.items())))

    @property
    def slot(self) -> str:
        return entry(self.name).slot

    @property
    def prepares(self) -> bool:
        """Whether it turns a table into a table, which an encoder then takes."""
        return self.slot == "encode" and entry(self.name).before_encoder

    @property
    def encodes(self) -> bool:
        return self.slot == "encode" and not self.prepares

    def with_default(self, key: str, value: Value) -> Self:
        return type(self)(self.name, tuple(sorted(({key: value} | dict(self.arguments)).items())))

    def make(self, seed: int = 0) -> Any:
        """The estimator, checked, and seeded unless the arguments give their own seed."""
        method = make_method(self.name, **dict(self.arguments))
        if getattr(method, "random_state", 0) is None:
            method.random_state = seed
        try:
            method.check_parameters()
        except RarebirdError as error:
            raise RarebirdError(f"In {self.name!r}, {error}") from error
        return method

    def __str__(self) -> str:
        arguments = ",".join(f"{key}={value}" for key, value in self.arguments)
        return f"{self.name}:{arguments}" if arguments else self.name

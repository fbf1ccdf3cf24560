"""What the catalogue knows of a method without importing it."""

from enum import Flag, auto
from importlib import import_module
from typing import Any, NamedTuple

#: The usual order of a recipe's steps. Each slot is also a flag.
SLOTS = ("encode", "pretrain", "select", "sampler", "loss", "learner")


class Trait(Flag):
    #: It takes the table itself: to give another table, or as a learner.
    TABLE = auto()
    #: It needs such columns.
    PHOTOS = auto()
    TEXT = auto()
    SEQUENCES = auto()
    #: Its name is also that of a network, for --encode and for `model`.
    NETWORK = auto()
    #: Whether it does something about imbalance, where its slot says otherwise.
    REMEDY = auto()
    NO_REMEDY = auto()


class Entry(NamedTuple):
    name: str
    slot: str
    target: str  # module:class
    summary: str
    citation: str = ""
    traits: Trait = Trait(0)

    @property
    def remedy(self) -> bool:
        """Whether the method itself does something about imbalance."""
        by_slot = self.slot in ("pretrain", "sampler", "loss")
        return Trait.REMEDY in self.traits or (by_slot and Trait.NO_REMEDY not in self.traits)

    @property
    def before_encoder(self) -> bool:
        return Trait.TABLE in self.traits

    @property
    def public_name(self) -> tuple[str, str]:
        """The module from which users import its class, and that class's name."""
        module, _, name = self.target.partition(":")
        return module.partition("._")[0], name

    def load(self) -> Any:
        module, _, name = self.target.partition(":")
        return getattr(import_module(module), name)

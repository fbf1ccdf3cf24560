"""A recipe: the steps from a table's rows to probabilities."""

from dataclasses import dataclass
from typing import Self

from rarebird.catalog import PLUS, Step, entry, split_outside, unbracket
from rarebird.errors import RarebirdError


@dataclass(frozen=True)
class Recipe:
    """Steps in order, of which the last is a learner.

    >>> Recipe.of("columns", "logistic:c=0.1").name
    'logistic:c=0.1'
    >>> [step.name for step in Recipe.parse("smote + vote-avg:members=svm+knn").steps]
    ['smote', 'vote-avg']
    """

    steps: tuple[Step, ...]

    @classmethod
    def of(cls, *steps: str | Step | None) -> Self:
        return cls(tuple(Step.parse(s) if isinstance(s, str) else s for s in steps if s))

    @classmethod
    def parse(cls, text: str) -> Self:
        """Steps joined by `+`. All that follows the learner's name belongs to the learner."""
        parts = split_outside(unbracket(str(text)), PLUS)
        for at, part in enumerate(parts):
            if Step.parse(unbracket(part).partition(":")[0]).slot == "learner":
                if at + 1 < len(parts) and "members" not in part:
                    break
                return cls.of(*parts[:at], "+".join(parts[at:])).checked()
        raise RarebirdError(
            f"The recipe {text!r} must end with its one learner, as in 'smote + logistic'."
        )

    def checked(self) -> Self:
        """Refuse bad arguments and impossible orders before any work is done."""
        slots, resampled = [step.slot for step in self.steps], False
        if "encode" in slots and {"encode", "select"} & set(slots[: slots.index("encode")]):
            raise RarebirdError(f"In {self.name!r}, the encoder must come before any selector.")
        if slots.count("encode") > 1:
            raise RarebirdError(f"{self.name!r} has two encoders. Keep one.")
        for step in self.steps:
            if getattr(step.make(), "cross_validates", False) and resampled:
                raise inner_split_too_late(step)
            resampled |= resamples(step)
        return self

    def encoded(self, encoder: Step) -> Self:
        """With `encoder` first, unless it has its own."""
        return self if self.in_slot("encode") else self.of(encoder, *self.steps)

    def in_slot(self, slot: str) -> tuple[Step, ...]:
        return tuple(step for step in self.steps if step.slot == slot)

    @property
    def name(self) -> str:
        """The steps, without the usual encoder in its usual place."""
        first = next((step for step in self.steps if step.name != "thin"), None)
        return " + ".join(str(s) for s in self.steps if not s == first == Step("columns"))


def resamples(step: Step) -> bool:
    """Whether the step is a remedy. `thin` only saves time, and its rows can still be split."""
    return step.slot == "sampler" and entry(step.name).remedy


def inner_split_too_late(step: Step) -> RarebirdError:
    return RarebirdError(
        f"{step.name!r} cross-validates, so it must come before the sampler: otherwise it would "
        "be tested on rows made from those that it trained on."
    )


def pinned(text: str | None, slot: str) -> Step | None:
    """The step that a slot's flag names. "none" leaves out a selector or a sampler."""
    if text is None or (str(text).strip().lower() == "none" and slot in ("select", "sampler")):
        return None
    step = Step.parse(text, slot)
    step.make()
    return step

"""A recipe: the steps from a table's rows to probabilities."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from rarebird.catalog import PLUS, Step, entry, split_outside, unbracket
from rarebird.errors import RarebirdError
from rarebird.study.neural import OWN, check_order, fine_tuning, goes_on, with_start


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

    @staticmethod
    def steps_of(text: str) -> tuple[Step, ...]:
        """Steps joined by `+`. All that follows a learner with members belongs to it."""
        parts = split_outside(unbracket(str(text)), PLUS)
        last = next((at for at, part in enumerate(parts) if "members" in part), len(parts) - 1)
        return tuple(map(Step.parse, [*parts[:last], "+".join(parts[last:])]))

    @classmethod
    def parse(cls, text: str) -> Self:
        *first, last = cls.steps_of(text)
        last = replace(last, name="lexicon-alone") if last.name == "lexicon" else last
        if last.slot != "learner" or any(step.slot == "learner" for step in first):
            raise RarebirdError(
                f"The recipe {text!r} must end with its one learner, as in 'smote + logistic'."
            )
        return cls((*first, last)).checked()

    def checked(self) -> Self:
        """Refuse bad arguments and impossible orders before any work is done."""
        features, resampled, embeds = None, False, not goes_on(self.steps)
        check_order(self.steps, self.name)
        for step in self.steps:
            if features and (step.encodes or entry(step.name).before_encoder) and step != OWN:
                raise RarebirdError(
                    f"In {self.name!r}, {step.name!r} takes the table's own columns, so it cannot "
                    f"follow {features.name!r}."
                )
            made = step.encodes or step.slot == "select" or (embeds and step.slot == "pretrain")
            features = features or (step if made else None)
        for step in self.steps:
            if step.make().cross_validates and resampled:
                raise inner_split_too_late(step)
            resampled |= resamples(step)
        return self

    def encoded(self, encoding: Sequence[Step]) -> Self:
        """With these steps after its own preparing ones, unless it has an encoder already."""
        if any(step.encodes for step in self.steps):
            return self
        at = max((n for n, step in enumerate(self.steps, 1) if step.prepares), default=0)
        if methods := self.in_slot("pretrain"):
            *encoding, method = with_start(encoding, methods[0], self.steps[-1])
            rest = (method if step == methods[0] else step for step in self.steps[at:])
            # A selector before it needs features to choose from.
            if any(step.slot == "select" for step in self.steps[: self.steps.index(methods[0])]):
                encoding = (
                    encoding
                    if any(step.encodes for step in encoding)
                    else [*encoding, Step("columns")]
                )
            return self.of(*self.steps[:at], *(s for s in encoding if s not in self.steps), *rest)
        direct = entry(self.steps[-1].name).before_encoder
        added = (s for s in encoding if s not in self.steps and not (direct and s.encodes))
        return self.of(
            *self.steps[:at], *added, *self.steps[at:-1], fine_tuning(encoding[-1], self.steps[-1])
        )

    @property
    def loading(self) -> tuple[Step, ...]:
        """The steps that may load weights, unlike a learner that goes on from pretraining."""
        return self.steps[:-1] if self.in_slot("pretrain") and goes_on(self.steps) else self.steps

    def in_slot(self, slot: str) -> tuple[Step, ...]:
        return tuple(step for step in self.steps if step.slot == slot)

    @property
    def name(self) -> str:
        """The steps, without the usual encoder in its usual place."""
        first = next(
            (step for step in self.steps if step.name not in ("thin", "useful-columns")), None
        )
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
    """The step that a slot's flag names. "none" leaves out any but an encoder or a learner."""
    if text is None or (str(text).strip().lower() == "none" and slot not in ("encode", "learner")):
        return None
    step = Step.parse(text, slot)
    step.make()
    return step


def pinned_encoding(text: str | None, usual: Step) -> tuple[Step, ...]:
    """The steps that --encode names, as in 'clean + weka-bow', ending with an encoder."""
    parts = [] if text is None else split_outside(unbracket(str(text)), PLUS)
    parts = [str(text)] if len(parts) > 1 and os.path.isdir(str(text)) else parts  # noqa: PTH112
    steps = tuple(filter(None, (pinned(part, "encode") for part in parts)))
    return steps if any(step.encodes for step in steps) else (*steps, usual)


def thin(rows: int, available: int) -> Step | None:
    """The step that keeps to a budget of rows, if one is needed."""
    return Step("thin", (("rows", rows),)) if available > rows else None

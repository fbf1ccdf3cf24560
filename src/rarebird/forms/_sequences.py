"""Forms for measures that were taken in several periods."""

from collections.abc import Collection
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import expit

from rarebird.arrays import Floats, Ints, Rows, ratio
from rarebird.forms._base import Form, Record, require
from rarebird.forms._encoding import CategoryCode


class Sequences(Record, stored_as="sequences"):
    """For each of `measures`, its column in each of `periods`, or None where it has none."""

    measures: tuple[str, ...] = ()
    periods: tuple[float, ...] = ()
    columns: tuple[tuple[str | None, ...], ...] = ()

    def check(self) -> None:
        shape = [len(self.periods)] * len(self.measures)
        require([len(own) for own in self.columns] == shape, "a measure lacks a period")

    @classmethod
    def of(cls, found: dict[str, dict[float, str]]) -> Self:
        """From each measure's columns by period. One with a single period is left out."""
        found = {measure: own for measure, own in found.items() if len(own) > 1}
        periods = tuple(sorted({period for own in found.values() for period in own}))
        return cls(
            tuple(found), periods, tuple(tuple(map(own.get, periods)) for own in found.values())
        )

    def among(self, names: Collection[str]) -> Self:
        """With only the columns that are still there."""
        return self.of(
            {
                measure: {
                    at: name
                    for at, name in zip(self.periods, own, strict=True)
                    if name and name in names
                }
                for measure, own in zip(self.measures, self.columns, strict=True)
            }
        )

    @property
    def names(self) -> list[str]:
        return [name for own in self.columns for name in own if name]

    def cube(self, X: Rows) -> Floats:
        """(rows, periods, measures), with NaN for a gap."""
        cells = np.full((len(X), len(self.measures), len(self.periods)), np.nan)
        there = np.array([[name is not None for name in own] for own in self.columns], bool)
        cells[:, there.reshape(cells.shape[1:])] = X[self.names].to_numpy(float, na_value=np.nan)
        return np.where(np.isfinite(cells), cells, np.nan).transpose(0, 2, 1)


class Trends(Form, stored_as="trends"):
    """The table with the columns `added`: every measure's mean, then slope, then deviation."""

    sequences: Sequences
    added: tuple[str, ...]

    def apply(self, X: Rows) -> Rows:
        cube = self.sequences.cube(X)
        there = ~np.isnan(cube)
        count = there.sum(axis=1)

        def centred(values: Floats) -> tuple[Floats, Floats]:
            mean = ratio(np.where(there, values, 0).sum(axis=1), count)
            return mean, np.where(there, values - mean[:, None], 0)

        (level, apart) = centred(cube)
        (_, when) = centred(np.array(self.sequences.periods)[:, None])
        trend = ratio((apart * when).sum(axis=1), (when**2).sum(axis=1))
        spread = np.sqrt(ratio((apart**2).sum(axis=1), count - 1))
        more = pd.DataFrame(np.hstack([level, trend, spread]), X.index, list(self.added))
        return pd.concat([X, more], axis=1)


class GroupScale(Form, stored_as="group-scale"):
    """The table, with the columns `names` less `means` and over `scales`, by the level of `by`."""

    by: str
    names: tuple[str, ...]
    means: CategoryCode
    scales: CategoryCode

    def apply(self, X: Rows) -> Rows:
        X, values = X.copy(deep=False), X[list(self.names)].to_numpy(float, na_value=np.nan)
        X[list(self.names)] = (values - self.means.apply(X[self.by])) / self.scales.apply(
            X[self.by]
        )
        return X


class Steps(Record, stored_as="steps"):
    """A recurrent network's input in each period: the scaled measures, which are blank, and when.

    Then come ramps from -1 to 1, less `offsets`: each rises with `ramped` between two `ends`.
    """

    sequences: Sequences
    centre: Floats
    scale: Floats
    ramped: Ints
    ends: Floats  # (2, ramps)
    offsets: Floats

    def check(self) -> None:
        require((self.ends[1] > self.ends[0]).all(), "a ramp does not rise")

    def ramps(self, values: Floats) -> Floats:
        low, high = self.ends
        return 2 * np.clip((values[..., self.ramped] - low) / (high - low), 0, 1) - 1 - self.offsets

    def of(self, X: Rows) -> tuple[Floats, Ints]:
        """The periods in which anything was measured, moved to the front, and their number."""
        cube, periods = self.sequences.cube(X), np.array(self.sequences.periods)
        blank, values = np.isnan(cube), np.clip((cube - self.centre) / self.scale, -6, 6)
        when = np.zeros((*blank.shape[:2], 1)) + ((periods - periods[0]) / np.ptp(periods))[:, None]
        steps = np.nan_to_num(
            np.concatenate([values, blank, when, self.ramps(cube)], axis=2, dtype="f4")
        )
        order = np.argsort(blank.all(axis=2), axis=1, kind="stable")
        return np.take_along_axis(steps, order[..., None], axis=1), (~blank.all(axis=2)).sum(axis=1)


class Recurrent(Form, stored_as="recurrent"):
    """The last state of a "gru" or "lstm" layer, with PyTorch's gates and their order."""

    steps: Steps
    cell: str
    from_input: Floats
    from_state: Floats
    input_bias: Floats
    state_bias: Floats

    def check(self) -> None:
        require(self.cell in ("gru", "lstm"), "unknown cell")

    @property
    def arrays(self) -> tuple[Floats, ...]:
        return self.from_input, self.from_state, self.input_bias, self.state_bias

    def apply(self, X: Rows) -> Floats:
        steps, lengths = self.steps.of(X)
        state, memory = np.zeros((2, len(X), len(self.from_state)))
        for t in range(lengths.max(initial=0)):
            given = steps[:, t] @ self.from_input + self.input_bias
            own = state @ self.from_state + self.state_bias
            if self.cell == "gru":
                reset, stay, _ = np.hsplit(expit(given + own), 3)
                new = np.tanh(np.hsplit(given, 3)[2] + reset * np.hsplit(own, 3)[2])
                after = (1 - stay) * new + stay * state
            else:
                enter, stay, new, leave = np.hsplit(given + own, 4)
                memory = expit(stay) * memory + expit(enter) * np.tanh(new)
                after = expit(leave) * np.tanh(memory)
            state = np.where((t < lengths)[:, None], after, state)
        return state

"""The reasons for single predictions, as Shapley values against a typical row, and by word."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import logit

from rarebird.arrays import Flags, Floats, Ints
from rarebird.assess.importance import mixtures
from rarebird.assess.words import TOKEN
from rarebird.data.frames import TEXT
from rarebird.forms import Form
from rarebird.parallel import Progress, run_all

_RUNS = 40  # the most pieces that a text is cut into
_READ = 20_000  # characters, beyond which no model looks
_MIXTURES = 600  # scored for each row
_FIRST, _FOLLOWED = 48, 12  # stretches of a wide row's columns, and those cut again in a round
_CELLS = 2_000_000  # in one batch of mixtures


def shapley_effects(
    scorer: Form,
    frame: pd.DataFrame,
    typical: pd.DataFrame,
    classes: Ints,
    jobs: int | None,
    progress: Progress,
) -> Floats:
    """How much each column moves each row's probability of `classes[row]` from the typical row's.

    The columns are switched from typical to actual in random orders, each also reversed. A row's
    effects add up to the whole change, and do not depend on the other rows.
    """
    width = frame.shape[1]
    rng = np.random.default_rng(0)
    turn = np.array(
        [rng.permutation(width) for _ in range(np.clip(_MIXTURES // width // 2, 1, 32))]
    )
    turn = np.vstack([turn, width - 1 - turn])
    turn = np.unique(turn, axis=0) if width < 3 else turn
    both = pd.concat([frame, typical], ignore_index=True).astype(
        {n: "category" if t == "category" else t for n, t in frame.dtypes.items() if t != "f8"}
    )
    both = both.copy()  # which joins like columns into one block

    def scores(rows: Ints, usual: Flags) -> Floats:
        """For each row, with the columns that each line of `usual` marks left typical."""
        own, given, p = both.iloc[rows], both.iloc[[-1] * len(rows)], []
        for part in np.array_split(usual, 1 + usual.size * len(rows) // _CELLS):
            every = scorer.apply(mixtures(own, given, part)).reshape(len(part), len(rows), -1)
            p.append(every[:, np.arange(len(rows)), classes[rows]].T)
        return np.hstack(p)

    def effects(rows: Ints) -> Floats:
        if width > _MIXTURES:
            cells = both.iloc[[*rows, -1]].to_numpy(object, na_value=None)
            path = _searched(partial(scores, rows), turn, cells[0] != cells[1])[None]
        else:
            usual = (turn[:, None, :] >= np.arange(width + 1)[:, None]).reshape(-1, width)
            path = scores(rows, usual).reshape(len(rows), len(turn), -1)
        return np.take_along_axis(np.diff(path, axis=2), turn[None], axis=2).mean(axis=1)

    size = 1 if width > _MIXTURES else int(np.clip(_CELLS // turn.size // (width + 1), 1, 25))
    batches = np.split(np.arange(len(frame)), np.arange(size, len(frame), size))
    return np.vstack(run_all(effects, batches, jobs, progress, "Explaining rows"))


def _searched(scores: Callable[[Flags], Floats], turn: Ints, differs: Flags) -> Floats:
    """The score after each switch of each order, for a row too wide to try them all.

    The stretches over which it changes most are cut into four again and again. In any other, the
    change is shared equally among the columns that differ from the typical row's.
    """
    width = turn.shape[1]
    path, asked = np.full((len(turn), width + 1), np.nan), np.zeros((len(turn), width + 1), bool)
    asked[:, np.linspace(0, width, _FIRST + 1).astype(int)] = True
    while (new := asked & np.isnan(path)).any():
        order, at = np.nonzero(new)
        path[new] = scores(turn[order] >= at[:, None])[0]
        for own, marks in zip(path, asked, strict=True):
            known = np.flatnonzero(marks)
            for n in np.argsort(-np.abs(np.diff(own[known])), kind="stable")[:_FOLLOWED]:
                marks[np.linspace(known[n], known[n + 1], 5).astype(int)] = True
        if asked.sum() > _MIXTURES:
            break
    for own, order in zip(path, turn, strict=True):
        moved, known = np.r_[0, np.cumsum(differs[np.argsort(order)])], ~np.isnan(own)
        own[:] = np.interp(moved, moved[known], own[known])
    return path


@dataclass(frozen=True)
class Span:
    """A piece of a text, and how far it raises the log-odds. The pieces make up the whole."""

    text: str
    effect: float


def word_effects(scorer: Form, row: pd.DataFrame, column: str, k: int) -> list[Span]:
    """The fall in class `k`'s log-odds when each word, or in a long text each run, is taken out."""
    text = str(row[column].iloc[0])
    words = [found.span() for found in TOKEN.finditer(text[:_READ])]
    if not words:
        return []
    size = -(-len(words) // _RUNS)
    runs = [(words[n][0], words[n : n + size][-1][1]) for n in range(0, len(words), size)]
    variants = row.iloc[np.zeros(len(runs) + 1, int)].reset_index(drop=True)
    variants[column] = pd.array([text, *(text[:a] + text[b:] for a, b in runs)], TEXT)
    odds = logit(scorer.apply(variants)[:, k].clip(1e-12, 1 - 1e-12))
    spans, at = [], 0
    for (a, b), without in zip(runs, odds[1:], strict=True):
        spans += [Span(text[at:a], 0.0), Span(text[a:b], float(odds[0] - without))]
        at = b
    return [span for span in (*spans, Span(text[at:], 0.0)) if span.text]

"""The reasons for single predictions, as Shapley values against a typical row, and by word."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import logit

from rarebird.arrays import Floats, Ints
from rarebird.assess.importance import mixtures
from rarebird.assess.switching import Switching
from rarebird.assess.words import TOKEN
from rarebird.data.frames import TEXT
from rarebird.forms import Form, after_encoding
from rarebird.parallel import Progress, run_all

_RUNS = 40  # the most pieces that a text is cut into
_READ = 20_000  # characters, beyond which no model looks
_MIXTURES = 600  # scored for each row
_NARROW, _STEPS = 200, 2_000  # Beyond these columns, a row is encoded once. Steps scored at once.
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

    split = after_encoding(scorer) if width > _NARROW else None
    if split and (sources := split[0].sources(typical)):
        features, at = split[0].apply(both), both.columns.get_indexer(sources)

        def paths(rows: Ints) -> Floats:
            steps = np.array_split(np.arange(width + 1), 1 + width // _STEPS)
            each = (
                Switching(features[rows[0]], features[-1], own[at], s)
                for own in turn
                for s in steps
            )
            return np.concatenate([split[1].apply(X)[:, classes[rows[0]]] for X in each])

        size = 1
    else:
        usual = (turn[:, None, :] >= np.arange(width + 1)[:, None]).reshape(-1, width)

        def paths(rows: Ints) -> Floats:
            own, given, p = both.iloc[rows], both.iloc[[-1] * len(rows)], []
            for part in np.array_split(usual, 1 + usual.size // _CELLS):
                every = scorer.apply(mixtures(own, given, part)).reshape(len(part), len(rows), -1)
                p.append(every[:, np.arange(len(rows)), classes[rows]].T)
            return np.hstack(p)

        size = int(np.clip(_CELLS // usual.size, 1, 25))

    def effects(rows: Ints) -> Floats:
        steps = np.diff(paths(rows).reshape(len(rows), len(turn), -1), axis=2)
        return np.take_along_axis(steps, turn[None], axis=2).mean(axis=1)

    batches = np.split(np.arange(len(frame)), np.arange(size, len(frame), size))
    return np.vstack(run_all(effects, batches, jobs, progress, "Explaining rows"))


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

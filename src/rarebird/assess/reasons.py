"""The reasons for single predictions, as Shapley values against a typical row."""

import numpy as np
import pandas as pd

from rarebird.arrays import Floats, Ints
from rarebird.assess.importance import mix_rows
from rarebird.forms import Form
from rarebird.parallel import Progress, run_all

_MIXTURES = 600  # scored for each row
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
    actual = (turn[:, None, :] < np.arange(width + 1)[:, None]).reshape(-1, width)
    both = pd.concat([frame, typical], ignore_index=True).astype(
        {n: "category" if t == "category" else t for n, t in frame.dtypes.items()}
    )

    def effects(rows: Ints) -> Floats:
        p = []
        for part in np.array_split(actual, 1 + actual.size // _CELLS):
            source = np.where(part, rows[:, None, None], len(frame)).reshape(-1, width)
            every = scorer.apply(mix_rows(both, source)).reshape(len(rows), len(part), -1)
            p.append(every[np.arange(len(rows)), :, classes[rows]])
        steps = np.diff(np.hstack(p).reshape(len(rows), len(turn), -1), axis=2)
        return np.take_along_axis(steps, turn[None], axis=2).mean(axis=1)

    size = int(np.clip(_CELLS // actual.size, 1, 25))
    batches = np.split(np.arange(len(frame)), np.arange(size, len(frame), size))
    return np.vstack(run_all(effects, batches, jobs, progress, "Explaining rows"))

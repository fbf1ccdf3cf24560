import numpy as np
import pandas as pd
import pytest

import rarebird


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def noise(rng):
    """Independent rows with random labels, on which an honest ROC AUC is 0.5."""

    def noise(rows, columns=6, share=0.2):
        frame = pd.DataFrame(rng.normal(size=(rows, columns)).round(3)).add_prefix("x")
        return frame.assign(outcome=np.where(rng.random(rows) < share, "ill", "well"))

    return noise


@pytest.fixture
def jitter(rng):
    def jitter(frame, spread, columns=None):
        names = columns or [name for name in frame if name.startswith("x")]
        moved = frame[names] + rng.normal(0, spread, (len(frame), len(names)))
        return frame.assign(**moved.round(3))

    return jitter


@pytest.fixture
def forest():
    """`rarebird.fit` with a learner that is quick to exploit related rows."""

    def fit(data, **options):
        return rarebird.fit(
            data, **{"target": "outcome", "learner": "extra-trees:trees=20"} | options
        )

    return fit


@pytest.fixture
def auc():
    return lambda run: run.report.metrics["roc_auc"].value


@pytest.fixture
def split_share():
    """The share of sources whose rows are in more than one fold."""
    return lambda run, source: (
        run.predictions.fold.groupby(np.asarray(source)).nunique() > 1
    ).mean()

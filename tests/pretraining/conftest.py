import numpy as np
import pandas as pd
import pytest
from PIL import Image

from rarebird.data.frames import with_photos


def draw_weaves(folder, n=96, seed=0, side=16):
    """Faint stripes, across or down, in a colour and a light that have nothing to do with that."""
    rng, rows = np.random.default_rng(seed), []
    for i in range(n):
        down = i % 3 == 0
        waves = np.sin(np.arange(side) * rng.uniform(1.2, 1.6) + rng.uniform(0, 6.3))
        stripes = waves[None, :, None] if down else waves[:, None, None]
        image = 35 * stripes + rng.uniform(50, 200, 3)
        image = image + rng.normal(0, 12, (side, side, 3))
        path = folder / ("down" if down else "across") / f"{seed}-{i}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(image.clip(0, 255).astype(np.uint8)).save(path)
        rows.append({"photo": str(path), "outcome": path.parent.name, "patient": f"p{i % 24}"})
    return pd.DataFrame(rows)


@pytest.fixture(scope="session")
def weaves_of():
    return draw_weaves


@pytest.fixture(scope="session")
def weaves(tmp_path_factory):
    """A table of their paths."""
    return draw_weaves(tmp_path_factory.mktemp("weaves"))


@pytest.fixture(scope="session")
def woven(weaves):
    """The photos, read."""
    return with_photos(weaves[["photo"]])

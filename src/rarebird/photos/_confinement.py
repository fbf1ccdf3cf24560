"""A bound on where photos are read from, for tables that come from someone else."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

_ROOT: ContextVar[Path | None] = ContextVar("photos' root", default=None)


@contextmanager
def confined_to(folder: Path) -> Iterator[None]:
    """Inside this, a photo outside `folder` is simply not there."""
    token = _ROOT.set(folder.resolve())
    try:
        yield
    finally:
        _ROOT.reset(token)


def is_there(path: str) -> bool:
    # By its spelling first, since even looking at a path can reach another machine.
    if (root := _ROOT.get()) and not Path(os.path.abspath(path)).is_relative_to(root):  # noqa: PTH100
        return False
    return os.path.isfile(path) and (not root or Path(path).resolve().is_relative_to(root))  # noqa: PTH113  It never raises.

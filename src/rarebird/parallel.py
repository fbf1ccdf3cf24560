"""Running tasks on several cores with the same result as on one, and reporting progress."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import cache
from threading import Event
from typing import Any, NamedTuple

import joblib
from threadpoolctl import ThreadpoolController

from rarebird.errors import RarebirdError

#: Called with what is being done, how many parts are finished, and how many there are.
Progress = Callable[[str, int, int], None]


def silent(stage: str, done: int, total: int) -> None:
    """The `Progress` that shows nothing."""


class Run(NamedTuple):
    """What a long task may need to know of the run that it is part of."""

    jobs: int | None = None
    progress: Progress = silent
    #: One for each enclosing `run_all`, set when that has ended.
    ended: tuple[Event, ...] = ()
    #: The tasks that run side by side.
    workers: int = 1


_RUN: ContextVar[Run] = ContextVar("run", default=Run())  # noqa: B039  It is immutable.


def current_jobs() -> int:
    return worker_count(_RUN.get().jobs)


def cores_each() -> int:
    """The cores that one task may use, beside the others that are running."""
    return max(1, current_jobs() // _RUN.get().workers)


def tick(stage: str, done: int, total: int) -> None:
    """Show a long task's own progress, and stop it if its run was interrupted."""
    run = _RUN.get()
    if any(event.is_set() for event in run.ended):
        raise CancelledError
    run.progress(stage, done, total)


def worker_count(jobs: int | None) -> int:
    """How many cores `jobs` asks for: all of them when it is None or -1."""
    if jobs is None or jobs == -1:
        return _cores()
    if not hasattr(jobs, "__index__") or jobs < 1:
        raise RarebirdError(f"--jobs must be 1 or more, or -1 for all cores, not {jobs!r}.")
    return int(jobs)


@cache
def _cores() -> int:
    return int(joblib.cpu_count())


@cache
def _blas() -> Any:
    import scipy.linalg  # noqa: F401  Its own BLAS must be loaded before the search.

    return ThreadpoolController().select(user_api="blas")


@cache
def _openmp() -> Any:
    import sklearn.cluster  # noqa: F401  Likewise its own OpenMP.

    return ThreadpoolController().select(user_api="openmp")


def one_thread() -> Any:
    """A context for small jobs of scikit-learn's, whose threads stall when a core is busy."""
    return _openmp().limit(limits=1)


@contextmanager
def fixed_budget() -> Iterator[None]:
    """Silence scikit-learn about what is by design: step limits, and few or like rows."""
    with warnings.catch_warnings():
        warnings.filterwarnings(
            "ignore",
            message=r".*((failed to|did not) converge|number of unique classes|line search"
            "|distinct clusters)",
        )
        yield


@cache
def work_alone() -> None:
    """Set up a cluster's worker for good as `run_all` sets up its threads for a while."""
    _blas().limit(limits=1)


@contextmanager
def as_task(jobs: int | None, progress: Progress) -> Iterator[None]:
    """Work here as a lone task of `run_all` does: on single-threaded BLAS, within `jobs` cores."""
    token = _RUN.set(_RUN.get()._replace(jobs=jobs, progress=progress))
    try:
        with _blas().limit(limits=1):
            yield
    finally:
        _RUN.reset(token)


def run_all[T, R](
    task: Callable[[T], R],
    items: Iterable[T],
    jobs: int | None,
    progress: Progress = silent,
    stage: str = "",
    *,
    in_turn: bool = False,
) -> list[R]:
    """Apply `task` to each item and return the results in order.

    Each task gets one thread and single-threaded BLAS, so sums are always added in one order.
    With `in_turn`, one task runs at a time, and may share out the cores itself.
    """
    items = list(items)
    workers = 1 if in_turn else max(1, min(worker_count(jobs), len(items)))
    results = []
    outer, ended, context = _RUN.get(), Event(), copy_context()
    shown = outer.progress if progress in (silent, tick) else progress
    context.run(_RUN.set, Run(jobs, shown, (*outer.ended, ended), outer.workers * workers))
    progress(stage, 0, len(items))
    # Warning filters are shared by all threads, so they are set and restored out here.
    with _blas().limit(limits=1), fixed_budget():
        pool = ThreadPoolExecutor(workers)
        try:
            each = pool.map if workers > 1 else map
            for result in each(lambda item: context.copy().run(task, item), items):
                results.append(result)
                progress(stage, len(results), len(items))
        finally:
            ended.set()
            pool.shutdown(wait=False, cancel_futures=True)
    return results

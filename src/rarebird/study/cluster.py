"""Running a comparison's fits on a Dask cluster, whose machines share no disk with this one."""

import pickle
import queue
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from typing import Any

from rarebird.catalog import Step
from rarebird.data.dataset import Dataset
from rarebird.errors import RarebirdError
from rarebird.extras import require_extra
from rarebird.parallel import Progress, work_alone
from rarebird.study.outcomes import Failure, Outcome, attempt, software
from rarebird.study.runner import Task
from rarebird.study.stage import Stage

_CONNECT, _PATIENCE = 10, 60  # seconds to wait for the scheduler, and for any worker
_RESUME = "The finished fits are kept, so the same command goes on from there."


def _on_worker(expected: dict[str, str], work: Callable[..., Any], *inputs: Any) -> Any:
    for name, own in software().items():
        if own != expected[name]:
            raise RarebirdError(
                f"A worker has {name} {own}, where this machine has {expected[name]}, so their "
                "results could differ. Install the same versions everywhere."
            )
    work_alone()
    return inputs[0] if inputs and isinstance(inputs[0], Failure) else work(*inputs)


def _advance(step: Step, label: int, stage: Stage) -> Stage | Failure:
    try:
        return stage.after(step, label)
    except Exception as error:  # noqa: BLE001  It becomes the reason of each recipe behind it.
        return Failure.of(error)


def _finish(step: Step, label: int, stage: Stage) -> Outcome | Failure:
    return attempt(lambda: stage.fit([step], label))


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    distributed = require_extra("distributed", "--scheduler")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", message="Sending large graph")
        try:
            client = distributed.Client(address, timeout=_CONNECT, set_as_default=False)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise RarebirdError(
                f"Cannot reach a Dask scheduler at {address!r} ({error}). Give the address that "
                "`dask scheduler` prints, such as tcp://HOST:8786."
            ) from error
        with client:
            yield client


def _submit(client: Any, data: Dataset, positives: Sequence[int], tasks: Sequence[Task]) -> Any:
    """A future for each task. Each run of first steps is one node, which Dask can make again."""

    def node(work: Callable[..., Any], *inputs: Any) -> Any:
        # Earlier nodes go first, so that a split is finished with before the next is begun.
        call = partial(_on_worker, software(), work)
        return client.submit(call, *inputs, pure=False, priority=-len(nodes))

    nodes: dict[object, Any] = {}
    # In the graph rather than scattered, so that no worker holds the only copy.
    source = node(partial(pickle.loads, pickle.dumps(data)))
    for split, recipe, label in tasks:
        if split not in nodes:
            nodes[split] = node(partial(split.start, positives=positives), source)
        last = nodes[split]
        for n, step in enumerate(recipe.steps, start=1):
            if (key := (split, recipe.steps[:n], label)) not in nodes:
                work = _finish if n == len(recipe.steps) else _advance
                nodes[key] = node(partial(work, step, label), last)
            last = nodes[key]
        yield last


def run_on_cluster(
    address: str,
    data: Dataset,
    positives: Sequence[int],
    tasks: Sequence[Task],
    record: Callable[[Task, Outcome | Failure], None],
    progress: Progress,
    stage: str,
) -> None:
    """Call `record` with each task's result as it arrives."""
    progress("Connecting", 0, 1)
    with _connected(address) as client:
        finished: queue.Queue[Any] = queue.Queue()
        waiting = dict(zip(_submit(client, data, positives, tasks), tasks, strict=True))
        for future in waiting:
            future.add_done_callback(finished.put)
        progress(stage if client.nthreads() else "Waiting for a worker", 0, len(tasks))
        idle = False
        while waiting:
            try:
                future = finished.get(timeout=_PATIENCE / 2)
            except queue.Empty:
                if idle and not client.nthreads():
                    raise RarebirdError(
                        f"The scheduler has no worker. Start one with `dask worker {address}`. "
                        + _RESUME
                    ) from None
                idle = not client.nthreads()
                continue
            record(waiting.pop(future), _result(future))
            future.release()
            progress(stage, len(tasks) - len(waiting), len(tasks))


def _result(future: Any) -> Outcome | Failure:
    from distributed import KilledWorker

    try:
        return future.result()
    except KilledWorker:
        return Failure("Each worker that took it died, perhaps for lack of memory.")
    except (CancelledError, OSError) as error:
        raise RarebirdError(f"The scheduler was lost ({error}). {_RESUME}") from error
    except (ImportError, RuntimeError) as error:
        cause = str(error.__cause__ or error)[:200]
        raise RarebirdError(
            f"The cluster cannot run rarebird ({cause}). Install the same version of it for the "
            "scheduler and for every worker."
        ) from error

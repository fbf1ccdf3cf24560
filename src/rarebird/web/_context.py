"""What the routes of one server share."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path
from typing import Annotated, Any

from anyio import CapacityLimiter, to_thread
from fastapi import Depends, HTTPException, Request

from rarebird.store import load_model
from rarebird.web._runs import Run, Runs
from rarebird.workflows import Service

#: In place of a run's name: the model that the server was started with.
SERVED = "served"


@lru_cache(maxsize=4)
def _loaded(path: Path) -> Service:
    return Service(load_model(path))


@dataclass(eq=False)
class Context:
    runs: Runs
    served: Service | None
    served_name: str
    # Work in Python gains nothing from more threads. Two lanes keep a large file from holding up
    # single rows, and bound the memory.
    _lanes: dict[bool, CapacityLimiter] = field(default_factory=dict)

    async def work[R](self, task: Callable[..., R], *arguments: Any, quick: bool = False) -> R:
        lane = self._lanes.setdefault(quick, CapacityLimiter(1 if quick else 2))
        return await to_thread.run_sync(partial(task, *arguments), limiter=lane)

    def run(self, name: str) -> Run:
        if (run := self.runs.find(name)) is None:
            raise HTTPException(404, "There is no such run. It may have been deleted.")
        return run

    def service(self, name: str) -> Service:
        if name == SERVED:
            if self.served is None:
                raise HTTPException(
                    404,
                    "No model is served. Start with `rarebird serve MODEL`, or name a finished "
                    "run with ?run=.",
                )
            return self.served
        if not (path := self.run(name).results / "model.rarebird").is_file():
            raise HTTPException(409, "That run has no model.")
        return _loaded(path)


async def _context(request: Request) -> Context:
    return request.app.state.context


Shared = Annotated[Context, Depends(_context)]

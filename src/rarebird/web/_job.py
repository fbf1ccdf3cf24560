"""The process of one run, which is given its folder."""

import os
import sys
import time
import traceback
from contextlib import suppress
from pathlib import Path
from threading import Thread
from typing import Any

from filelock import FileLock

from rarebird import workflows
from rarebird.errors import RarebirdError
from rarebird.web._runs import Run
from rarebird.web._uploads import Upload


def _watch(run: Run, shown: dict[str, Any]) -> None:
    written: dict[str, Any] = {}
    while run.folder.exists() and not run.stop_sign.exists():
        if shown != written:
            with suppress(RarebirdError):  # Progress that cannot be written must not end the run.
                run.write("progress", **(written := dict(shown)))
        time.sleep(0.25)
    os._exit(1)


def _work(run: Run, shown: dict[str, Any]) -> list[str]:
    def progress(stage: str, done: int, total: int) -> None:
        if stage:
            shown.update(stage=stage, done=done, total=total)

    request, upload = run.read("request"), Upload(run.data.resolve())
    options = request["options"] | upload.joining(request["options"].get("photo_id"))
    # One at a time, since each uses every core.
    with FileLock(run.folder.parent / "turn.lock"), upload.reading():
        progress("Starting", 0, 1)
        verb = {"fit": workflows.fit, "compare": workflows.compare}[request["verb"]]
        result = verb(upload.data, output=run.results, force=True, progress=progress, **options)  # type: ignore[operator]
    return getattr(result, "report", result).summary


def main(run: Run) -> None:
    shown = {"stage": "Waiting for its turn", "done": 0, "total": 1}
    with run.lock:
        Thread(target=_watch, args=(run, shown), daemon=True).start()
        try:
            run.write("outcome", state="finished", summary=_work(run, shown))
        except RarebirdError as error:
            run.write("outcome", state="failed", error=str(error))
        except Exception as error:  # noqa: BLE001  The page must say that it failed, whatever the cause.
            traceback.print_exc()
            why = f"It stopped with {type(error).__name__}. log.txt in the run's folder has more."
            run.write("outcome", state="failed", error=why)


if __name__ == "__main__":
    main(Run(Path(sys.argv[1])))

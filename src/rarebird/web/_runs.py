"""Runs, each a folder and a process of its own. All that is known of one is in its folder."""

import json
import re
import secrets
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from threading import Lock
from typing import Any

from filelock import FileLock, Timeout

from rarebird.files import atomic

_KEPT = 86_400  # seconds, for an upload


def write_json(path: Path, value: Any) -> None:
    with atomic(path) as draft:
        draft.write_text(json.dumps(value), "utf-8")


def read_json(path: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError):
        return json.loads(path.read_text("utf-8"))
    return {}


@dataclass(frozen=True)
class Run:
    folder: Path

    @property
    def data(self) -> Path:
        return self.folder / "data"

    @property
    def results(self) -> Path:
        return self.folder / "results"

    def read(self, name: str) -> dict[str, Any]:
        """Its "request", its "progress", or once it has ended its "outcome"."""
        return read_json(self.folder / f"{name}.json")

    def write(self, name: str, /, **values: Any) -> None:
        write_json(self.folder / f"{name}.json", values)

    @property
    def lock(self) -> FileLock:
        """Held by its process, and so freed by the system however that ends."""
        return FileLock(self.folder / "running.lock")

    @property
    def stop_sign(self) -> Path:
        return self.folder / "stop"


@dataclass(eq=False)
class Runs:
    root: Path
    _processes: dict[Run, subprocess.Popen[bytes]] = field(default_factory=dict)
    _lock: Lock = field(default_factory=Lock)

    def _new_folder(self, within: str = "") -> Path:
        self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder = self.root / within / f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(4)}"
        folder.mkdir(parents=True)
        return folder

    def _folder(self, name: str, within: str = "") -> Path | None:
        folder = self.root / within / name
        return (
            folder
            if re.fullmatch(r"\d{8}-\d{6}-[0-9a-f]{8}", name, re.ASCII) and folder.is_dir()
            else None
        )

    def new_upload(self) -> Path:
        self.clear_uploads()
        return self._new_folder(".uploads")

    def upload(self, name: str) -> Path | None:
        return self._folder(name, ".uploads")

    def clear_uploads(self) -> None:
        for folder in self.root.glob(".uploads/*"):
            with suppress(OSError):
                if self.upload(folder.name) and folder.stat().st_mtime < time.time() - _KEPT:
                    shutil.rmtree(folder)

    def create(self, data: Path | None, **request: Any) -> Run:
        run = Run(self._new_folder())
        try:
            if data:
                shutil.copytree(data, run.data)
            run.write("request", created=time.time(), **request)
        except BaseException:
            shutil.rmtree(run.folder, ignore_errors=True)
            raise
        return run

    def find(self, name: str) -> Run | None:
        folder = self._folder(name)
        return Run(folder) if folder and Run(folder).read("request") else None

    def every(self) -> list[Run]:
        found = filter(None, (self.find(folder.name) for folder in self.root.glob("*")))
        return sorted(found, key=lambda run: -run.read("request").get("created", 0))

    def start(self, run: Run) -> None:
        """Unless it is running or has finished."""
        with self._lock:
            if self._state(run) in ("running", "finished"):
                return
            for name in ("outcome.json", "progress.json", run.stop_sign.name):
                (run.folder / name).unlink(missing_ok=True)
            with (run.folder / "log.txt").open("wb") as log:
                # In a session of its own, it outlives a crash of the server.
                self._processes[run] = subprocess.Popen(
                    [sys.executable, "-P", "-m", "rarebird.web._job", str(run.folder)],
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    start_new_session=True,
                )

    def _alive(self, run: Run) -> bool:
        if run in self._processes:
            if self._processes[run].poll() is None:
                return True
            del self._processes[run]
        try:
            with run.lock.acquire(timeout=0):
                return False
        except Timeout:
            return True

    def _state(self, run: Run) -> str:
        alive = (run in self._processes or not run.read("outcome")) and self._alive(run)
        if outcome := run.read("outcome"):
            return outcome["state"]
        return "running" if alive else "cancelled" if run.stop_sign.exists() else "interrupted"

    def state(self, run: Run) -> str:
        """ "running", "finished", "failed", "cancelled" or "interrupted"."""
        with self._lock:
            return self._state(run)

    def cancel(self, run: Run) -> None:
        if self.state(run) != "running":
            return
        run.stop_sign.touch()  # for a process that an earlier server started
        if process := self._processes.get(run):
            process.kill()
            process.wait()
        with suppress(Timeout), run.lock.acquire(timeout=10):
            pass

    def delete(self, run: Run) -> None:
        self.cancel(run)
        shutil.rmtree(run.folder)

    def interrupt_all(self) -> None:
        for process in list(self._processes.values()):
            process.kill()
            process.wait()

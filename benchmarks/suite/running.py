"""One case at one scale, from Python, as a command, or by its peer."""

import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from threading import Lock

import httpx
import measure
import peers
from fastapi.testclient import TestClient
from inputs import FORMATS, MAKERS

import rarebird
from rarebird.web import make_app
from rarebird.workflows import command_line

_WITH_MODEL = ("predict", "evaluate", "explain", "threshold")
_OUTPUTS = {"threshold": "new.rarebird"} | dict.fromkeys(["predict", "resample", "label"], "o.csv")


def _verb(name, sources, flags):
    getattr(rarebird, name)(*sources, **flags)


def _classifier(path, flags):
    rarebird.Classifier(**flags).fit(path)


def _serve(model, path, folder):
    """Start the command, have it predict a file, and stop it."""
    line = [sys.executable, "-m", "rarebird", "serve", model, "--port", "0", "--folder", folder]
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().split()[1]
            with httpx.Client(base_url=address, timeout=None, trust_env=False) as client:
                _ask(client, path)
        finally:
            server.terminate()


def _app(model, path, folder):
    _ask(TestClient(make_app(Path(model), folder=Path(folder)), "http://127.0.0.1"), path)


def _ask(client, path):
    sent = {"files": ("data.csv", Path(path).read_bytes())}
    client.post("/api/predict-file", files=sent).raise_for_status()


def _peer(case, path):
    if case.peer == "reader":
        FORMATS[case.data][3](path)
    elif case.slot:
        peers.method(path, case.slot, case.peer)
    else:
        getattr(peers, case.peer)(path)


class Bench:
    def __init__(self, folder, limit, autogluon):
        self.folder, self.limit, self.autogluon = Path(folder), limit, autogluon
        self._inputs, self._lock = {}, Lock()

    def input(self, name, scale):
        with self._lock:
            if (name, scale) not in self._inputs:
                (folder := self.folder / f"{name}-{scale}").mkdir()
                self._inputs[name, scale] = measure.call(None, MAKERS[name], folder, scale)["value"]
        return self._inputs[name, scale]

    def _model(self, name, scale):
        """The one that the case of `fit` left, or else a new one."""
        data, folder = self.input(name, scale), self.folder / f"fit {name}-{scale}"
        if not (folder / "model.rarebird").exists():
            measure.call(None, _verb, "fit", [data.path], data.flags | {"output": folder})
        return str(folder / "model.rarebird")

    def takes(self, case, through):
        if through == "peer":
            if case.peer == "autogluon":
                return bool(self.autogluon)
            return case.peer in peers.STEPS if case.slot else bool(case.peer)
        return through == "python" or case.verb != "read"

    def run(self, case, scale, through):
        data = self.input(case.data, scale)
        if through == "peer" and case.peer == "autogluon":
            found = measure.command(self.limit, self.autogluon, peers.__file__, data.path)
            return found if "error" in found else found | {"seconds": float(found["line"])}
        if through == "peer":
            return measure.call(self.limit, _peer, case, data.path)
        if case.verb == "serve":
            model, work = self._model(case.data, scale), _app if through == "python" else _serve
            return measure.call(self.limit, work, model, data.path, str(self.folder / "runs"))
        sources, flags = [data.path], dict(case.flags)
        if case.verb in _WITH_MODEL:
            sources = [self._model(case.data, scale), *sources * (case.verb != "threshold")]
        elif case.verb != "label":
            flags = data.flags | flags
        if flags.get("unlabelled") == "{pool}":
            flags["unlabelled"] = self.input("pool", scale).path
        if through == "python" and case.slot:  # with no report, as its peer
            return measure.call(self.limit, _classifier, data.path, flags)
        with tempfile.TemporaryDirectory(dir=self.folder) as scratch:
            output = Path(scratch, _OUTPUTS.get(case.verb, "out"))
            if case.name == f"fit {case.data}":
                output = self.folder / f"{case.name}-{scale}"
            flags |= {"output": str(output), "force": True} if case.verb != "read" else {}
            if through == "python":
                return measure.call(self.limit, _verb, case.verb, sources, flags)
            words = shlex.split(command_line(case.verb, sources[0], flags))
            return measure.command(self.limit, sys.executable, "-m", *words, *sources[1:])

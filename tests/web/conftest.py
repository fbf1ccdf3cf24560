import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager

import httpx
import pytest


@contextmanager
def running(folder, *flags):
    """`rarebird serve` on a free port of this machine: its process, and a client of it."""
    line = [sys.executable, "-m", "rarebird", "serve", "--port", "0", "--folder", folder, *flags]
    with subprocess.Popen(map(str, line), stdout=subprocess.PIPE, text=True) as process:
        try:
            address = re.search(r"http://\S+/", process.stdout.readline())[0]
            with httpx.Client(base_url=address, timeout=120, trust_env=False) as client:
                yield process, client
        finally:
            process.terminate()


@pytest.fixture
def serving(tmp_path):
    with ExitStack() as servers:
        yield lambda *flags: servers.enter_context(running(tmp_path / "runs", *flags))


@pytest.fixture(scope="session")
def client(run, tmp_path_factory):
    """Of one server of the clinic's model, for the tests that can share it."""
    with running(tmp_path_factory.mktemp("runs"), run[1], "--max-upload", 2) as (_, client):
        yield client


@pytest.fixture
def started():
    def started(client, path, verb="fit", **settings):
        upload = client.post("/api/uploads", files={"files": (path.name, path.read_bytes())})
        body = {"upload": upload.json()["upload"], "verb": verb, "settings": settings}
        return f"/api/runs/{client.post('/api/runs', json=body).json()['id']}"

    return started


@pytest.fixture
def ended():
    def ended(client, run):
        for _ in range(1_500):
            if (found := client.get(run).json())["state"] != "running":
                return found
            time.sleep(0.1)
        raise TimeoutError(found)

    return ended


@pytest.fixture
def page():
    """A tab of headless Chromium, in which any error or outside request fails the test."""
    from playwright.sync_api import sync_playwright

    chromium = next(
        filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
    )
    if chromium is None and "CI" not in os.environ:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as driver:
        page, wrong = driver.chromium.launch(executable_path=chromium).new_page(), []
        page.set_default_timeout(120_000)
        page.on("console", lambda line: line.type == "error" and wrong.append(line.text))
        page.on("pageerror", wrong.append)
        page.on("dialog", lambda box: box.accept() if box.type == "confirm" else wrong.append(box))
        page.on(
            "request",
            lambda own: (
                "//127.0.0.1:" in own.url or own.url.startswith("data:") or wrong.append(own.url)
            ),
        )
        page.errors = wrong
        yield page
    assert wrong == []

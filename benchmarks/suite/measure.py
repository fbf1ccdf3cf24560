"""The seconds and peak memory of one piece of work, in a process of its own. For Unix."""

import multiprocessing
import os
import resource
import signal
import subprocess
import sys
import threading
import time
import warnings
from contextlib import suppress

_GB = 2**30 if sys.platform == "darwin" else 2**20
#: A call from Python is timed after the imports. A command pays for its own.
_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(["warm"])


def _child(pipe, work, arguments):
    os.setpgrp()
    warnings.simplefilter("ignore")
    before, start = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.perf_counter()
    try:
        value = work(*arguments)
    except Exception as error:  # noqa: BLE001  One case's failure is that case's result.
        pipe.send({"error": f"{type(error).__name__}: {error}"[:300]})
        return
    grown = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before
    grown = max(grown, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
    pipe.send({"seconds": time.perf_counter() - start, "gb": grown / _GB, "value": value})


def call(limit, work, *arguments):
    """`seconds`, `value` and, as `gb`, how far the process grew; or else `error`."""
    ours, theirs = _FORKS.Pipe(duplex=False)
    process = _FORKS.Process(target=_child, args=(theirs, work, arguments))
    process.start()
    theirs.close()
    try:
        return ours.recv() if ours.poll(limit) else {"error": f"over {limit} s"}
    except EOFError:
        return {"error": "it died"}
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.join()


def command(limit, *words):
    """`seconds`, its last `line` and, as `gb`, its whole peak; or else `error`."""
    start = time.perf_counter()
    process = subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    (alarm := threading.Timer(limit, process.kill)).start()
    line = process.stdout.read().decode(errors="replace").strip().rpartition("\n")[2]
    alarm.cancel()
    _, status, usage = os.wait4(process.pid, 0)
    if (seconds := time.perf_counter() - start) > limit or status:
        return {"error": f"over {limit} s" if seconds > limit else line[:300]}
    return {"seconds": seconds, "gb": usage.ru_maxrss / _GB, "line": line}

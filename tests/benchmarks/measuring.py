"""Wall time, CPU time and peak memory of a command, its worker processes included."""

import contextlib
import os
import resource
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import NamedTuple

import psutil


class Measured(NamedTuple):
    wall: float
    cpu: float
    peak_mb: float


def dihedb_command(*arguments):
    return [Path(sys.executable).with_name("dihedb"), *map(str, arguments)]


def measure(command, cores=None, **options):
    """Memory is the sum over the process tree, sampled ten times a second."""
    allowed = sorted(os.sched_getaffinity(0))[:cores]
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    peak, ended = 0, threading.Event()

    def watch(root):
        nonlocal peak
        while not ended.wait(0.1 if peak else 0.05):
            with contextlib.suppress(psutil.Error):
                tree = [root, *root.children(recursive=True)]
                peak = max(peak, sum(process.memory_info().rss for process in tree))

    with tempfile.TemporaryFile() as errors:
        process = psutil.Popen(
            command,
            stdout=subprocess.DEVNULL,
            stderr=errors,
            preexec_fn=lambda: os.sched_setaffinity(0, allowed),
            **options,
        )
        threading.Thread(target=watch, args=[process]).start()
        _, status = os.waitpid(process.pid, 0)
        wall = time.perf_counter() - start
        ended.set()
        if status:
            errors.seek(0)
            raise RuntimeError(f"{command} failed:\n{errors.read().decode()}")
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return Measured(wall, cpu, peak / 1e6)

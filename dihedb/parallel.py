"""The executor seam: pure functions of small jobs, run on threads, processes or Dask."""

import contextlib
import itertools
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from typing import Any, Self, TypeVar

from dihedb.errors import DihedbError

Job = TypeVar("Job")
Result = TypeVar("Result")
Progress = Callable[[str, int, int], None]  # what, done, total

QUEUED_PER_WORKER = 4  # enough to hide one slow job, few enough to bound memory
SCHEDULER_TIMEOUT = 10  # seconds
WORKER_ENVIRONMENT = {
    **dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS"], "1"),
    # Keeps glibc from giving memory back after each job, only to fault it in again for the next.
    "MALLOC_TOP_PAD_": str(64 * 2**20),
    "MALLOC_MMAP_THRESHOLD_": str(32 * 2**20),
}


def no_progress(what: str, done: int, total: int) -> None:
    """The Progress that shows nothing."""


def available_cores() -> int:
    """Cores that this process may use, which Slurm or a container may have cut down."""
    import loky

    return int(loky.cpu_count())


class Workers:
    """A pool of `jobs` threads or processes, or the workers of the Dask scheduler at an address.

    Threads suit kernels, which release the GIL; processes suit Python code and libraries that
    may crash.
    """

    def __init__(
        self, jobs: int | None = None, scheduler: str | None = None, *, processes: bool = False
    ) -> None:
        if jobs is not None and jobs < 1:
            raise DihedbError(f"--jobs must be at least 1, not {jobs}.")
        self.count = jobs or available_cores()
        self._scheduler = scheduler
        self._processes = processes
        self._shared: dict[int, tuple[object, object]] = {}
        self._executor: Any = None
        self._deaths: tuple[type[Exception], ...] = (BrokenExecutor,)

    def __enter__(self) -> Self:
        self._start()
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        if self._scheduler:
            self._executor.close()
        elif self._processes:
            self._executor.shutdown(kill_workers=True)
        else:
            self._executor.shutdown(wait=error_type is None, cancel_futures=True)

    def run(
        self,
        function: Callable[..., Result],
        jobs: Iterable[Job],
        shared: object = None,
        *,
        on_death: Callable[[Job], Result] | None = None,
    ) -> Iterator[tuple[Job, Result]]:
        """Yield each job with `function(job)`, or `function(job, shared)`, in the order given.

        `shared` travels to each Dask worker once. A job that kills its worker even when run alone
        gets `on_death(job)` for its result.
        """
        arguments = () if shared is None else (self._share(shared),)
        waiting = iter(jobs)
        queued: deque[tuple[Job, Any]] = deque()
        while True:
            for job in itertools.islice(waiting, self.count * QUEUED_PER_WORKER - len(queued)):
                queued.append((job, self._submit(function, job, *arguments)))
            if not queued:
                return
            try:
                result = _wait_for(queued[0][1])
            except self._deaths:
                # A pool's death fails all its jobs; only running each alone tells which caused it.
                self._replace_pool()
                while queued:
                    job = queued.popleft()[0]
                    yield job, self._run_alone(function, job, arguments, on_death)
            else:
                yield queued.popleft()[0], result

    def _run_alone(
        self,
        function: Callable[..., Result],
        job: Job,
        arguments: tuple[object, ...],
        on_death: Callable[[Job], Result] | None,
    ) -> Result:
        try:
            result: Result = _wait_for(self._submit(function, job, *arguments))
        except self._deaths as error:
            self._replace_pool()
            if on_death is None:
                raise DihedbError(
                    "a job killed its worker twice, probably for lack of memory. "
                    "Try fewer --jobs; finished work is kept."
                ) from error
            return on_death(job)
        return result

    def _start(self) -> None:
        if self._scheduler:
            self._connect(self._scheduler)
        elif self._processes:
            import loky

            # Unlike multiprocessing, loky does not run the caller's script again in each worker.
            self._executor = loky.ProcessPoolExecutor(
                self.count,
                initializer=_start_worker,
                initargs=(os.getpid(),),
                env=WORKER_ENVIRONMENT,
            )
        else:
            self._executor = ThreadPoolExecutor(self.count)

    def _connect(self, address: str) -> None:
        try:
            import distributed
        except ImportError as error:
            raise DihedbError("--scheduler needs Dask: install the `cluster` extra.") from error
        try:
            client = distributed.Client(address, timeout=SCHEDULER_TIMEOUT, set_as_default=False)
        except (OSError, ValueError) as error:
            raise DihedbError(f"no Dask scheduler answers at {address}: {error}") from error
        self._executor = client
        self._deaths = (distributed.KilledWorker,)
        self.count = max(self.count, sum(client.nthreads().values()))

    def _replace_pool(self) -> None:
        if not self._scheduler:
            self._executor.shutdown(kill_workers=True)
            self._start()

    def _submit(self, function: Callable[..., object], *arguments: object) -> Any:
        if self._scheduler:
            return self._executor.submit(function, *arguments, pure=False)
        try:
            return self._executor.submit(function, *arguments)
        except BrokenExecutor:
            self._replace_pool()
            return self._executor.submit(function, *arguments)

    def _share(self, value: object) -> object:
        if not self._scheduler:
            return value
        if id(value) not in self._shared:
            # A task rather than a scatter, so that the scheduler can remake it for a new worker.
            self._shared[id(value)] = (value, self._submit(_Parcel.open, _Parcel(value)))
        return self._shared[id(value)][1]


def _wait_for(future: Any) -> Any:
    """In short spells, because with Polars loaded Ctrl-C no longer interrupts a wait."""
    while not future.done():
        with contextlib.suppress(TimeoutError):
            return future.result(timeout=0.2)
    return future.result()


class _Parcel:
    """Keeps Dask from taking a list, tuple or dictionary apart in search of futures."""

    def __init__(self, value: object) -> None:
        self._value = value

    def open(self) -> object:
        return self._value


def _start_worker(parent: int) -> None:
    """Leave Ctrl-C to the parent, and end with it even if it is killed outright."""
    import gc
    import signal
    import threading
    import time

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    # Jobs make many tuples and few cycles, and Numba's objects are slow to sweep again and again.
    gc.set_threshold(100_000)
    gc.callbacks.append(lambda phase, _: gc.freeze() if phase == "stop" else None)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()

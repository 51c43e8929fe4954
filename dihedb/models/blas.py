"""Keeps BLAS to one thread: runs are what goes in parallel, and digits must not depend on cores."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from threadpoolctl import ThreadpoolController

_CONTROLLER = ThreadpoolController()
_LOCK = threading.Lock()
_LIMIT = ExitStack()
_users = 0


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit is the whole process's, so only the last thread to leave lifts it."""
    global _users
    with _LOCK:
        if _users == 0:
            _LIMIT.enter_context(_CONTROLLER.limit(limits=1, user_api="blas"))
        _users += 1
    try:
        yield
    finally:
        with _LOCK:
            _users -= 1
            if _users == 0:
                _LIMIT.close()

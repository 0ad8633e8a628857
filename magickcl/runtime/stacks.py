"""Gives drivers the stack they assume. Their compilers overflow a small one, which kills the process."""

from __future__ import annotations

import ctypes
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import TypeVar

_STACK_BYTES = 16 << 20
_stack_size_lock = threading.Lock()
_this_thread = threading.local()
_Attributes = ctypes.c_uint64 * 32  # room for any pthread_attr_t

T = TypeVar("T")


def on_large_stack(work: Callable[[], T]) -> T:
    """Call `work` in a thread of its own. Ctrl-C is raised only once the driver has returned."""
    outcome: Future[T] = Future()

    def run() -> None:
        if outcome.set_running_or_notify_cancel():
            try:
                outcome.set_result(work())
            except BaseException as error:
                outcome.set_exception(error)

    try:
        if not _start(run):
            run()
        return outcome.result()
    finally:
        if not outcome.cancel():
            outcome.exception()


def _start(run: Callable[[], None]) -> bool:
    with _stack_size_lock:
        usual = threading.stack_size(_STACK_BYTES)
        try:
            threading.Thread(target=run, name="magickcl-driver", daemon=True).start()
        except RuntimeError:  # the interpreter is exiting, or the process may have no more threads
            return False
        finally:
            threading.stack_size(usual)
    return True


def stack_bytes() -> int:
    """The size of the calling thread's stack. Where it can't be known, it counts as large."""
    if not hasattr(_this_thread, "stack_bytes"):
        size, attributes = ctypes.c_size_t(_STACK_BYTES), _Attributes()
        if sys.platform == "linux":
            libc = ctypes.CDLL(None)
            if not libc.pthread_getattr_np(ctypes.c_ulong(threading.get_ident()), attributes):
                libc.pthread_attr_getstacksize(attributes, ctypes.byref(size))
                libc.pthread_attr_destroy(attributes)
        _this_thread.stack_bytes = size.value
    return int(_this_thread.stack_bytes)


@contextmanager
def large_native_stacks() -> Iterator[None]:
    """Threads that a driver starts within this block get a large stack, whatever `ulimit -s` says."""
    libc = ctypes.CDLL(None) if sys.platform == "linux" else None
    attributes = _Attributes()
    if libc is None or libc.pthread_getattr_default_np(attributes):
        yield
        return
    usual = ctypes.c_size_t()
    libc.pthread_attr_getstacksize(attributes, ctypes.byref(usual))

    def set_default(size: int) -> None:
        libc.pthread_attr_setstacksize(attributes, ctypes.c_size_t(size))
        libc.pthread_setattr_default_np(attributes)

    set_default(max(usual.value, _STACK_BYTES))
    try:
        yield
    finally:
        set_default(usual.value)
        libc.pthread_attr_destroy(attributes)

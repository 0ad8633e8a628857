"""Runs a command on all its files."""

from __future__ import annotations

import logging
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from itertools import islice

from PIL import Image

from magickcl.cli.command import Command
from magickcl.cli.conversion import Converter, FileError
from magickcl.cli.paths import Task, folder_of, tasks_of
from magickcl.runtime.devices import selection
from magickcl.runtime.placement import START_SECONDS, min_gain_seconds
from magickcl.runtime.settings import thread_limit
from magickcl.runtime.workers import Outcomes, TaskGroup, next_result

# Each worker holds an image and its result in memory.
_MAX_WORKERS = 16

#: Whether a file failed, and the message for it. An exception instead of text would keep the file's pixels alive.
_Outcome = tuple[bool, str | None]


def run(command: Command) -> bool:
    """Whether every file was written. Those that weren't are reported, and don't stop the others."""
    tasks = tasks_of(command)
    with ExitStack() as stack:
        stack.enter_context(_as_a_command(len(tasks)))
        try:
            device, is_fixed = selection()
            converter = Converter(command.steps, command.settings, device if is_fixed else None)
        except FileError as error:
            raise OSError(error) from error
        for note in converter.notes * (not command.settings.quiet):
            print(f"magickcl: {note}", file=sys.stderr)
        if folder := folder_of(command):
            os.makedirs(folder, exist_ok=True)
        attempt = partial(_attempt, converter)
        if len(tasks) == 1:
            outcomes: Iterator[_Outcome] = map(attempt, tasks)
        else:
            outcomes = stack.enter_context(closing(_overlapped(attempt, tasks)))  # type: ignore[type-var]
        say: Callable[..., None] = print
        if len(tasks) > 1 and sys.stderr.isatty() and not command.settings.quiet:
            from tqdm import tqdm

            outcomes, say = stack.enter_context(tqdm(outcomes, total=len(tasks), unit="file")), tqdm.write
        failures = 0
        for failed, message in outcomes:
            failures += failed
            if message and (failed or not command.settings.quiet):
                say(f"magickcl: {message}", file=sys.stderr)
    if failures and len(tasks) > 1:
        print(f"magickcl: {failures} of {len(tasks)} files failed", file=sys.stderr)
    return not failures


def _attempt(converter: Converter, task: Task) -> _Outcome:
    try:
        return False, converter.convert(task)
    except FileError as error:
        return True, str(error)


def _overlapped(attempt: Callable[[Task], _Outcome], tasks: Sequence[Task]) -> Iterator[_Outcome]:
    """Each thread takes a file from start to end. Codecs and kernels release the GIL, so their stages overlap."""
    waiting, outcomes, group = (partial(attempt, task) for task in tasks), Outcomes(), TaskGroup()
    try:
        for work in islice(waiting, min(thread_limit() + 1, _MAX_WORKERS)):
            group.submit(work, outcomes)
        for _ in tasks:
            outcome = next_result(outcomes)
            for work in islice(waiting, 1):
                group.submit(work, outcomes)
            yield outcome
    finally:
        group.close()  # Files already begun are finished, or left as they were.


@contextmanager
def _as_a_command(files: int) -> Iterator[None]:
    """Process-wide settings for a command: `-limit area` replaces Pillow's limit, and SIGTERM acts as Ctrl-C."""
    with ExitStack() as stack:
        stack.callback(setattr, Image, "MAX_IMAGE_PIXELS", Image.MAX_IMAGE_PIXELS)
        Image.MAX_IMAGE_PIXELS = None
        # The process ends with these files, so between them they must gain more than starting a GPU costs.
        gain = min_gain_seconds.get() + START_SECONDS / max(1, files)
        stack.callback(min_gain_seconds.reset, min_gain_seconds.set(gain))
        # Pillow and tifffile warn, without a file's name, of odd tags. What matters is reported with the name.
        stack.callback((log := logging.getLogger("tifffile")).setLevel, log.level)
        log.setLevel(logging.CRITICAL)
        stack.enter_context(warnings.catch_warnings())
        warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.")
        if threading.current_thread() is threading.main_thread():
            stack.callback(signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, signal.default_int_handler))
        yield

"""Which file becomes which."""

from __future__ import annotations

import io
import os
import re
import sys
from typing import IO, NamedTuple

from magickcl.cli.command import Command
from magickcl.files.formats import FORMATS, OTHER_IMAGES, Format, format_named
from magickcl.files.replacing import STANDARD_STREAM


class Source(NamedTuple):
    path: str
    ranges: tuple[tuple[int, int], ...] = ()  # of frames

    def open(self) -> IO[bytes]:
        return io.BytesIO(sys.stdin.buffer.read()) if self.path == STANDARD_STREAM else open(self.path, "rb")


class Task(NamedTuple):
    source: Source
    output: str
    format: Format | None  # None if one image of a batch is in a format that can't be written

    @property
    def in_place(self) -> bool:
        return self.output != STANDARD_STREAM and _identity(self.output) == _identity(self.source.path)


def _without_prefix(name: str) -> tuple[str, str]:
    """`png:out` as its format and its path."""
    prefix, colon, path = name.partition(":")
    return (prefix, path) if colon and prefix.lower() in FORMATS else ("", name)


def _extension(path: str) -> str:
    return os.path.splitext(path)[1][1:]


def source_named(name: str) -> Source:
    if os.path.exists(name):
        return Source(name)
    path = _without_prefix(name)[1]
    match = re.fullmatch(r"(.+)\[([^\[\]/]+)\]", path, re.DOTALL)
    if not match or os.path.exists(path):
        return Source(path)
    ranges = [re.fullmatch(r" *(-?[0-9]{1,9})(?:-(-?[0-9]{1,9}))? *", part) for part in match[2].split(",")]
    if all(ranges):
        return Source(match[1], tuple((int(one[1]), int(one[2] or one[1])) for one in ranges if one))
    if re.fullmatch(r"[0-9x+%@!<>^.-]+", match[2]):
        raise ValueError(f"{name}: a size or region after a file's name is not implemented; use -resize or -crop")
    return Source(path)


def _sources(name: str) -> list[Source]:
    """A folder stands for the images in it, and a pattern that the shell left alone for its matches."""
    source = source_named(name)
    if os.path.isdir(source.path):
        with os.scandir(source.path) as entries:
            paths = [one.path for one in entries if _is_image(one.name) and not one.is_dir()]
    elif re.search(r"[*?\[]", source.path) and not os.path.exists(source.path):
        from glob import glob

        # Brackets are more often part of a name, as in "Trip [2024]", than a choice of letters.
        paths = glob(source.path.replace("[", "[[]")) or glob(source.path)
        if not paths and not re.search(r"[*?]", source.path):
            return [source]
    else:
        return [source]
    if not paths:
        raise ValueError(f"{name}: there are no images there")
    return [source._replace(path=path) for path in sorted(paths)]


def _is_image(name: str) -> bool:
    return name[0] != "." and _extension(name).lower() in FORMATS.keys() | OTHER_IMAGES


def folder_of(command: Command) -> str | None:
    output = command.output
    if output is None:
        return command.settings.path
    return output if output.endswith(("/", os.sep)) or os.path.isdir(output) else None


def tasks_of(command: Command) -> list[Task]:
    """Every conversion, or ValueError if one would destroy another's input or result."""
    sources = [source for image in command.images for source in _sources(image.name)]
    folder, output = folder_of(command), command.output
    if output is not None and folder is None:
        if len(sources) > 1 or os.path.isdir(command.images[0].name):
            raise ValueError(f"several inputs need an output folder, and {output} is none; end its name with /")
        if (command.images[0].start or command.names_last) and os.path.isfile(output):
            # `-resize 50% *.jpg` would otherwise overwrite the second of two photographs with the first.
            raise ValueError(f"to overwrite {output}, name the input before the operations and settings")
        prefix, path = _without_prefix(output)
        if re.search("%0?[0-9]?d", path) and not os.path.exists(path):
            raise ValueError(f"{path}: numbered outputs are not implemented; choose one frame, as in in.gif[0]")
        extension = prefix or _extension(path) or command.settings.format or _extension(sources[0].path)
        if not extension:
            raise ValueError(f"name the output's format, as in png:{path}")
        return [Task(sources[0], path, format_named(extension))]

    tasks = [_task(source, folder, command.settings.format) for source in sources]
    inputs = {_identity(source.path): source for source in sources}
    outputs: dict[str, Task] = {}
    for task in tasks:
        identity = _identity(task.output)
        if (other := outputs.setdefault(identity, task)) is not task:
            raise ValueError(f"{other.source.path} and {task.source.path} would both be written to {task.output}")
        if identity in inputs and not (command.mogrify and inputs[identity] == task.source):
            raise ValueError(f"{task.output} is an input; choose another folder, or replace files with mogrify")
    return tasks


def _task(source: Source, folder: str | None, extension: str | None) -> Task:
    path = source.path
    if extension:
        path = f"{os.path.splitext(path)[0]}.{extension.lstrip('.')}"
    try:
        is_other = not extension and _extension(path).lower() in OTHER_IMAGES
        format = None if is_other else format_named(_extension(path))
    except ValueError as error:
        raise ValueError(f"{source.path}: {error}. Choose one with -format") from None
    return Task(source, path if folder is None else os.path.join(folder, os.path.basename(path)), format)


def _identity(path: str) -> str:
    # The usual file systems of macOS and Windows ignore case.
    real = os.path.realpath(path)
    return real if sys.platform == "linux" else real.casefold()

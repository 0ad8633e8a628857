"""Reads a command line from left to right, as ImageMagick does. It opens no image."""

from __future__ import annotations

import reprlib
from collections import deque
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, cast

import magickcl
from magickcl import geometry
from magickcl.cli import framing
from magickcl.cli.options import arguments_of, operation_for, options
from magickcl.cli.settings import DEFINES, LIMITS, SETTINGS, Settings, change
from magickcl.cli.values import number
from magickcl.limits import MAX_CHAIN_LENGTH
from magickcl.ops.base import Operation
from magickcl.ops.choices import Operator, Space
from magickcl.ops.fields import check_choice, check_number


class Overlay(NamedTuple):
    """A `-composite` whose image is still to be read."""

    name: str
    steps: tuple[Operation | Overlay, ...]
    settings: Settings
    opacity: float = 1.0
    weights: tuple[float, float] | None = None


class Named(NamedTuple):
    """An image on the command line."""

    name: str
    start: int  # how many steps came before it
    own: tuple[Operation | Overlay, ...] = ()  # its steps in parentheses
    strip: bool = False  # also in parentheses
    strip_but_profile: bool = False


@dataclass
class Command:
    """What a command line asks for."""

    images: list[Named] = field(default_factory=list)
    steps: list[Operation | Overlay] = field(default_factory=list)
    settings: Settings = field(default_factory=Settings)
    output: str | None = None  # None if the results go to `settings.path`, or replace the inputs
    names_last: bool = False  # options come first and names last, as when a shell pattern ends the line
    mogrify: bool = False
    by_geometry: Operation | None = None  # the resize that -geometry added; a later -composite moves it to the overlay

    def take_last(self) -> tuple[str, tuple[Operation | Overlay, ...]]:
        """Remove the last image. Returns its name and the steps that it has been through."""
        name, start, own, *_ = self.images.pop()
        return name, (*own, *self.steps[start:])


def _adding(step: Callable[..., Operation]) -> Callable[..., None]:
    return lambda command, *texts: command.steps.append(step(command.settings, *texts))


_resize = _adding(framing.resize)


def _composite(command: Command) -> None:
    from magickcl.methods.blends import OPERATORS, WEIGHTED, weights_in

    if len(command.images) < 2:
        raise ValueError("name the image and then the overlay first, as in: photo.jpg logo.png -composite out.jpg")
    settings = command.settings
    operator = check_choice("-compose", settings.compose, (*OPERATORS, "minus"))
    operator = "minus_dst" if operator == "minus" else operator
    opacity, weights = 1.0, None
    if operator in WEIGHTED:
        weights = weights_in(settings.compose_args or "100x100", operator)
    elif settings.compose_args is not None:
        opacity = check_number("compose:args", number(settings.compose_args.removesuffix("%")), 0, 100) / 100
    if (claimed := command.by_geometry) is not None:
        place = [step is claimed for step in command.steps].index(True)
        del command.steps[place]
        command.images[:] = [image._replace(start=image.start - (image.start > place)) for image in command.images]
        command.by_geometry = None
    name, own = command.take_last()
    given = geometry.parse(settings.geometry)
    if given.width or given.height:
        own += (magickcl.CLResize(settings.geometry, settings.filter),)
    command.steps.append(Overlay(name, own, replace(settings, compose=cast(Operator, operator)), opacity, weights))
    settings.geometry = f"{int(given.x or 0):+}{int(given.y or 0):+}"  # The size was for this overlay alone.


def _resize_by_geometry(command: Command) -> None:
    """As in ImageMagick, a size without an offset resizes the image."""
    settings = command.settings
    given = geometry.parse(settings.geometry)
    command.by_geometry = None
    if given.x is None and (given.width or given.height):
        _resize(command, settings.geometry)
        command.by_geometry = command.steps[-1]  # type: ignore[assignment]


def _alpha(command: Command, text: str) -> None:
    from magickcl.ops.alpha import Alpha, Flatten

    method = check_choice("the method", text, ("on", "set", "off", "remove"))
    command.steps.append(Flatten(command.settings.background) if method == "remove" else Alpha(method != "off"))


def _flatten(command: Command) -> None:
    from magickcl.ops.alpha import FlattenAll

    command.steps.append(FlattenAll(command.settings.background, command.settings.compose))


def _set(command: Command, name: str, text: str) -> None:
    check_choice("the property", name, ("colorspace",))
    command.steps.append(magickcl.CLAssume("linear" if text.lower() == "rgb" else cast(Space, text)))


def _define(command: Command, text: str) -> None:
    key, _, value = text.partition("=")
    if key.lower() not in DEFINES:
        raise _unsupported(key, DEFINES)
    change(command.settings, DEFINES[key.lower()], value)


def _limit(command: Command, resource: str, text: str) -> None:
    change(command.settings, LIMITS[check_choice("the resource", resource, LIMITS)], text)


class Action(NamedTuple):
    arguments: str
    help: str
    run: Callable[..., None]


ACTIONS = {
    "resize": Action("GEOMETRY", "Resample to a size such as 50%, 800x600, 800x600> or 800x600^.", _resize),
    "thumbnail": Action(
        "GEOMETRY", "Resize quickly, and leave out all metadata but the ICC profile.", _adding(framing.thumbnail)
    ),
    "sample": Action("GEOMETRY", "Resize by leaving out or repeating rows and columns.", _adding(framing.sample)),
    "scale": Action("GEOMETRY", "Resize by averaging areas.", _adding(framing.scale)),
    "crop": Action("WxH+X+Y", "Keep a region.", _adding(framing.crop)),
    "extent": Action("WxH+X+Y", "Lay the image on a canvas of the -background colour.", _adding(framing.extent)),
    "border": Action("WxH", "Surround the image with the -bordercolor.", _adding(framing.border)),
    "shave": Action("WxH", "Take pixels off every side.", _adding(framing.shave)),
    "trim": Action("", "Take off the sides that are within -fuzz of the corners' colours.", _adding(framing.trim)),
    "roll": Action("+X+Y", "Move the image right and down, and wrap it round.", _adding(framing.roll)),
    "composite": Action("", "Lay the last image named on the others.", _composite),
    "alpha": Action(
        "METHOD", "on or set adds alpha, off discards it, and remove lays each frame on the -background.", _alpha
    ),
    "flatten": Action("", "Lay all the pages or frames on the -background colour, as one.", _flatten),
    "set": Action("colorspace SPACE", "Declare the colour space that the pixels are in.", _set),
    "define": Action("KEY=VALUE", "Set one of the defines.", _define),
    "limit": Action("area PIXELS", LIMITS["area"].help, _limit),
}


def option_names() -> list[str]:
    return [f"-{name}" for name in (*options(), *ACTIONS, *SETTINGS)]


def _unsupported(word: str, known: Collection[str]) -> ValueError:
    from magickcl.cli.missing import unsupported

    return ValueError(unsupported(word, known))


def _option(command: Command, word: str, rest: deque[str]) -> None:
    name, plus = word[1:].removeprefix("-").lower(), word[0] == "+"
    setting, action, option = SETTINGS.get(name), ACTIONS.get(name), options().get(name)
    if setting:
        wanted = [] if plus else setting.argument.split()
    elif action and not plus:
        wanted = action.arguments.split()
    elif option and (option.plus or not plus):
        wanted = arguments_of(option)
    else:
        raise _unsupported(word, option_names())
    if len(rest) < len(wanted):
        raise ValueError(f"{word} must be followed by {' '.join(wanted)}")
    texts = [rest.popleft() for _ in wanted]
    try:
        if setting:
            change(command.settings, setting, None if plus else "".join(texts))
            if name == "geometry":
                _resize_by_geometry(command)
        elif action:
            action.run(command, *texts)
        elif option:
            command.steps.append(operation_for(option, texts, command.settings, plus))
    except (ValueError, TypeError, OSError) as error:
        shown = " ".join([word, *(text if 0 < len(text) < 60 else reprlib.repr(text) for text in texts)])
        raise ValueError(f"{shown}: {error}") from None
    if len(command.steps) > MAX_CHAIN_LENGTH:
        raise ValueError(f"the command is past the limit of {MAX_CHAIN_LENGTH} operations")


def _is_option(word: str) -> bool:
    return len(word) > 1 and word[0] in "-+" and word[1] != "["


def _read_words(command: Command, rest: deque[str], nested: bool = False) -> bool:
    """Up to the end, or to a closing parenthesis. Returns whether the last word was a name."""
    named = False
    while rest:
        word, named = rest.popleft(), False
        if word == ")" and nested:
            return False
        if word == "(" and not nested:
            command.images.append(_in_parentheses(command, rest))
        elif word in ("(", ")"):
            raise ValueError("parentheses must come in pairs, and can't be nested")
        elif _is_option(word):
            _option(command, word, rest)
        else:
            command.images.append(Named(word, len(command.steps)))
            named = True
    if nested:
        raise ValueError("a parenthesis is not closed")
    return named


def _in_parentheses(command: Command, rest: deque[str]) -> Named:
    """As in ImageMagick, settings persist after the parentheses, but -strip applies only within them."""
    settings = command.settings
    outer = settings.strip, settings.strip_but_profile
    inner = Command(settings=settings)
    _read_words(inner, rest, nested=True)
    if len(inner.images) != 1:
        raise ValueError("parentheses must hold one image and its options")
    if inner.by_geometry is not None:
        settings.geometry = Settings.geometry
    name, own = inner.take_last()
    named = Named(name, len(command.steps), own, settings.strip, settings.strip_but_profile)
    settings.strip, settings.strip_but_profile = outer
    return named


def parse(words: Sequence[str]) -> Command:
    """The command that the words give. ValueError says what is wrong with them."""
    command, rest = Command(), deque(words)
    command.mogrify = bool(rest) and rest[0] in ("convert", "mogrify") and rest.popleft() == "mogrify"
    given = list(rest)
    ends_in_name = _read_words(command, rest)
    if not command.mogrify and command.settings.path is None:
        if not ends_in_name or len(command.images) < 2:
            raise ValueError("name the inputs first, and the output file or folder last")
        command.names_last = _is_option(given[0]) and given[-2:] == [image.name for image in command.images]
        command.output = command.images.pop().name
    if not command.images:
        raise ValueError("there is no input")
    if len({(image.start, bool(image.own)) for image in command.images}) > 1 or any(
        image.own for image in command.images[1:]
    ):
        raise ValueError("all inputs get the same operations, so name them together; an overlay needs -composite")
    first = command.images[0]
    command.steps[:0] = first.own
    command.settings.strip |= first.strip
    command.settings.strip_but_profile |= first.strip_but_profile
    return command

"""Keywords on their way to the command's own parser, and its messages on their way back."""

import re
import sys
import textwrap
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from difflib import get_close_matches
from functools import cache
from inspect import cleandoc
from types import FrameType
from typing import TYPE_CHECKING, TypeAlias, TypeVar

import numpy as np

from . import _native

if TYPE_CHECKING:
    from ._native import Outcome

Keywords: TypeAlias = list[tuple[str, list[str]]]
F = TypeVar("F", bound=Callable[..., object])

COMMANDS = [
    "regress",
    "estimate",
    "track",
    "changepoints",
    "mixture",
    "diagnose",
    "predict",
    "export",
]

FIRST_LINE = 2
"""The command names a row by its line in a file with a header."""

METHODS = {
    "json": "to_dict()",
    "save": "save(path)",
    "plot": "plot()",
    "predictions": "predictions()",
    "smooth": "smoothed()",
    "states": "states",
    "report": "report(path)",
    "constants": "constants(language)",
    "strict": "trusted",
}
"""The flags that choose an output, and what a result has in their place."""


class MicrobayesWarning(UserWarning):
    """A reason to doubt a result."""


@cache
def switches(command: str) -> dict[str, bool]:
    """Whether each keyword of a command is a switch."""
    return {name: is_switch for name, is_switch, _ in _native.keywords(command)}


def texts(value: object) -> list[str]:
    """A value, or each of several, as it would be typed."""
    is_several = np.iterable(value) and not isinstance(value, str)
    return [str(item) for item in (value if is_several else [value])]  # type: ignore[attr-defined]


def keywords(command: str, flags: Mapping[str, object]) -> Keywords:
    """The flags as text. None leaves one at its default."""
    known, found = switches(command), Keywords()
    for name, value in flags.items():
        if name not in known:
            hints = [f"Did you mean {near!r}?" for near in get_close_matches(name, known, 1)]
            hints = [f"Use the result's {METHODS[name]}"] if name in METHODS else hints
            raise TypeError(" ".join([f"{command}() has no keyword {name!r}.", *hints]))
        if value is None:
            continue
        if known[name] != isinstance(value, bool | np.bool_):
            kind = "True or False" if known[name] else "a value"
            raise TypeError(f"{name} takes {kind}, not {value!r}")
        if not known[name]:
            found.append((name, texts(value)))
        elif value:
            found.append((name, []))
    return found


def _as_keyword(match: re.Match[str]) -> str:
    name, value = match["name"].replace("-", "_"), match["value"]
    is_switch = next((switches(it)[name] for it in COMMANDS if name in switches(it)), None)
    if is_switch is None:
        return (
            match[0].replace(f"--{match['name']}", METHODS[name]) if name in METHODS else match[0]
        )
    if is_switch:
        return f"{name}=True{match['rest'] or ''}"
    if value is None:
        return name
    return f"{name}={value!r}" if value[0].isalpha() else f"{name}={value}"


def _as_rows(match: re.Match[str]) -> str:
    return re.sub(r"\d+", lambda line: str(int(line[0]) - FIRST_LINE), match[0]).replace(
        "line", "row"
    )


_FLAG = re.compile(
    r"(?<![\w\"-])(?P<quote>')?--(?P<name>[a-z]+(?:-[a-z]+)*)(?: <[^>]*>)?"
    r"(?P<rest>\s(?P<value>-?\d+(?:\.\d+)?(?![\w-])|auto|normal|bernoulli|poisson|exponential|categorical))?"
    r"(?(quote)')"
)
_LINES = re.compile(
    r"(?<=the data, )line \d+|(?<=rows up to )line \d+"
    r"|(?<=, on )lines? \d+(?:(?:, | to | and )\d+(?! more))*"
)


def worded(message: str) -> str:
    """A message of the command, with keywords for its flags and rows from 0 for its lines."""
    message = _FLAG.sub(_as_keyword, _LINES.sub(_as_rows, message))
    return re.sub(r', column \d+ \((".*?")\):', r", column \1:", message)


@contextmanager
def rewording() -> Iterator[None]:
    """Rewords the command's refusals."""
    try:
        yield
    except ValueError as error:
        raise ValueError(worded(str(error))) from None


def warn(message: str) -> None:
    """Warns at the user's own line, however deep in the package this is called."""
    level = 1
    frame: FrameType | None = sys._getframe()
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    warnings.warn(worded(message), MicrobayesWarning, stacklevel=level)


def told(outcome: "Outcome") -> "Outcome":
    """The outcome, once its warnings have been given."""
    for message in outcome["warnings"]:
        warn(message)
    return outcome


def lists_keywords(function: F) -> F:
    """Ends the docstring of a command with the help of its flags."""
    lines = [cleandoc(function.__doc__ or ""), "", "The keywords are the command's flags:", ""]
    for name, _, text in _native.keywords(function.__name__):
        text = worded(text).replace(", by name or by number from 1", "")
        lines.append(textwrap.fill(f"{name}: {text}", 96, subsequent_indent="    "))
    function.__doc__ = "\n".join(lines)
    return function

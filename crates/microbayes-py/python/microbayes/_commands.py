"""The commands, on arrays and tables.

Values may be lists, numpy arrays, Series or DataFrames, of numbers, booleans, dates or spans of
time. NaN, None and NA are missing. Dates count as seconds from the first, or from `time_origin`.
"""

from collections.abc import Iterable, Mapping
from numbers import Real
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from . import _flags, _native
from ._arrays import Data, Floats, floats, is_pandas, is_table, label, named_columns
from ._calls import keywords, lists_keywords, rewording, texts, told
from ._log import Log
from ._results import Call, Diagnosis, Fit, MixtureFit, Model
from ._snapshots import Saved, bytes_of

if TYPE_CHECKING:
    from ._native import _Draws

SIDE_COLUMNS = ["time", "trials", "exposure", "censored", "weights"]


class Request:
    """A command's flags, in which values give way to the names of their columns in a log."""

    def __init__(self, command: str, data: object, flags: Mapping[str, Any]) -> None:
        self.command, self.data, self.flags = command, data, dict(flags)
        keywords(command, dict.fromkeys(flags))
        starts = [it for it in ["resume", "prior"] if flags.get(it) is not None]
        self.start = bytes_of(flags[starts[0]]) if starts else None
        self.flags.update(dict.fromkeys(starts, "-"))
        self.log = Log(data, flags, self.start)

    def add_inputs(self, keyword: str, others: Iterable[object] = ()) -> None:
        """Adds the columns that `keyword` names, or else all that no other keyword does."""
        chosen = self.flags.get(keyword)
        if chosen is not None:
            chosen = texts(chosen)
        elif self.log.given is not None:
            taken = [
                it for it in [*others, *map(self.flags.get, SIDE_COLUMNS)] if isinstance(it, str)
            ]
            chosen = [name for name, _ in self.log.given if name not in taken]
        self.flags[keyword] = self.log.add_several(self.data if chosen is None else chosen, "X")

    def add_readings(self) -> None:
        """Adds the column that `column` names, or else the data themselves."""
        name = self.flags.get("column")
        kind = self.start and _native.outline(self.start)["kind"]
        labels = kind == "Categorical" or self.flags.get("model") == "categorical"
        values = self.data if name is None else str(name)
        self.flags["column"] = self.log.add(values, "values", labels=labels)

    def call(self) -> Call:
        flags = self.flags
        for keyword in SIDE_COLUMNS:
            if isinstance(values := flags.get(keyword), Real) and keyword in ("trials", "exposure"):
                values = np.full(len(self.log), values)
            if values is not None:
                flags[keyword] = self.log.add(values, keyword)
        if flags.get("valid") is not None:
            flags["valid"] = _ranges(flags["valid"], flags.get("y") or flags["column"])
        if flags.get("categories") is not None and not isinstance(flags["categories"], str):
            flags["categories"] = [label(it) for it in flags["categories"]]
        given = keywords(self.command, flags)
        return Call(self.command, given, self.log.table(), self.start, self.log.index)

    def fit(self) -> Fit:
        call = self.call()
        return Fit(told(call.run()), call)


def _ranges(valid: object, reading: str) -> list[str]:
    """Ranges by column, or one of the readings, as the command's text."""
    if isinstance(valid, str) or (
        isinstance(valid, list) and all(isinstance(it, str) for it in valid)
    ):
        return texts(valid)
    found = []
    for name, ends in valid.items() if isinstance(valid, Mapping) else [(reading, valid)]:
        if not isinstance(ends, tuple | list | np.ndarray) or len(ends) != 2:
            raise ValueError(f"the valid range of {name!r} must be (low, high), not {ends!r}")
        found.append(f"{name}=" + "..".join("" if end is None else str(end) for end in ends))
    return found


@lists_keywords
def regress(X: Data, y: _flags.Column, **flags: Unpack[_flags.Regress]) -> Fit:
    """Fits `y` to the columns of `X` row by row, as firmware would, and checks its forecasts.

    The intercept is added for you. If `X` is a table, `y`, `x` and `time` may name its columns.
    `valid` is (low, high) for `y`, or a dict of those by column. `resume` and `prior` take a
    result, an estimator, bytes or a path.
    """
    request = Request("regress", X, flags)
    y = str(y) if isinstance(y, int) and is_table(X) else y
    request.add_inputs("x", [y])
    request.flags["y"] = request.log.add(y, "y")
    return request.fit()


@lists_keywords
def estimate(values: Data, **flags: Unpack[_flags.Estimate]) -> Fit:
    """Estimates a level, a probability, a rate or the shares of labels, with error bars.

    `trials`, `exposure` and `censored` take values, or names if `values` is a table. The first two
    also take one number for all rows.
    """
    request = Request("estimate", values, flags)
    request.add_readings()
    return request.fit()


@lists_keywords
def track(values: Data, **flags: Unpack[_flags.Track]) -> Fit:
    """Follows a level that wanders with a Kalman filter, whose noise and drift it learns.

    `time` takes numbers or dates, such as a Series' index, or a name if `values` is a table.
    """
    request = Request("track", values, flags)
    request.add_readings()
    return request.fit()


@lists_keywords
def changepoints(values: Data, **flags: Unpack[_flags.Changepoints]) -> Fit:
    """Finds the rows at which a signal, a probability, a rate or a regression on `x` changes."""
    request = Request("changepoints", values, flags)
    if flags.get("x") is not None:
        request.flags["x"] = request.log.add_several(flags["x"], "x")
    request.add_readings()
    return request.fit()


@lists_keywords
def mixture(X: Data, **flags: Unpack[_flags.Mixture]) -> MixtureFit:
    """Finds a machine's operating states in the rows of `X`, and a threshold for anomalies."""
    request = Request("mixture", X, flags)
    request.add_inputs("columns")
    call = request.call()
    return MixtureFit(told(call.run()), call)


@lists_keywords
def diagnose(draws: object, **flags: Unpack[_flags.Diagnose]) -> Diagnosis:
    """Checks whether a sampler's draws can be trusted, and warns if not.

    `draws` is an array by chain, draw and any parameters, or a dict of those by name, as is ArviZ's
    `posterior`. Or it is a DataFrame as the command reads it, or a list with one for each chain.
    """
    return Diagnosis(keywords("diagnose", flags), _draws(draws))


def _draws(draws: object) -> "_Draws":
    tables = [draws] if is_pandas(draws, "DataFrame") else draws
    if (
        isinstance(tables, list | tuple)
        and tables
        and all(is_pandas(it, "DataFrame") for it in tables)
    ):
        return [it.to_csv(index=any(it.index.names)) for it in tables]
    draws = getattr(draws, "posterior", getattr(draws, "draws", draws))
    parameters: list[tuple[str, list[Floats]]] = []
    for name, values in named_columns(draws) if is_table(draws) else [("x", draws)]:
        array = floats(values, repr(name))
        if array.ndim == 0 or array.size == 0:
            raise ValueError(
                f"{name!r} must have draws by chain and draw, not the shape {array.shape}"
            )
        array = np.atleast_2d(array)
        if parameters and array.shape[:2] != np.shape(parameters[0][1]):
            raise ValueError(f"{name!r} has other chains or draws than {parameters[0][0]!r}")
        for at in np.ndindex(array.shape[2:]):
            element = f"{name}[{','.join(map(str, at))}]" if at else name
            parameters.append((element, list(array[:, :, *at].copy())))
    return parameters, []


def inspect(saved: Saved) -> Any:  # noqa: ANN401 - the bytes say which class
    """The report on a snapshot, from a device or the command: a `Fit` or a `MixtureFit`.

    Of a state that means nothing without firmware's own code, it gives only the kind and the size.
    """
    with rewording():
        outcome = _native.inspect(bytes_of(saved))
    report = Model(told(outcome), None)
    fields = report.to_dict()
    return (
        Fit(outcome)
        if "one_step" in fields
        else MixtureFit(outcome)
        if "means" in fields
        else report
    )


def merge(snapshots: Iterable[Saved]) -> Fit:
    """Pools what several devices or fits have learned. The prior that they share counts once."""
    if isinstance(snapshots, str | bytes | Model):
        raise TypeError("give a list of snapshots")
    each = [bytes_of(it) for it in snapshots]
    with rewording():
        outcome = _native.merge(each)
    return Fit(told(outcome))

"""The user's arrays, gathered as the named columns of one log."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

import numpy as np

from . import _native
from ._arrays import (
    Floats,
    Times,
    as_array,
    floats,
    is_pandas,
    is_table,
    label,
    named_columns,
    seconds,
    times,
)
from ._calls import texts


def _moment(text: str) -> Times:
    try:
        offset = datetime.fromisoformat(text).utcoffset()
        # Python's own times stop at microseconds, and pandas' do not.
        at = np.datetime64(re.sub(r"(Z|[+-]\d\d:\d\d)$", "", text))
    except ValueError:
        raise ValueError(f"time_origin must be an ISO time, not {text!r}") from None
    return Times(np.array(at - np.timedelta64(offset or timedelta())), offset is not None)


def _iso(origin: Times) -> str:
    """As the command writes it, since only states with one origin merge."""
    exact = (origin.at.astype(f"M8[{unit}]") for unit in ["s", "ms", "us", "ns"])
    return str(next(at for at in exact if at == origin.at)) + "Z" * origin.has_zone


class Log:
    """Columns of one length. A name in place of values is that of a column of `data`."""

    def __init__(self, data: object, flags: Mapping[str, Any], saved: bytes | None = None) -> None:
        self.given = list(named_columns(data)) if is_table(data) else None
        """The columns of `data`, if it is a table."""
        self.columns: dict[str, Floats | list[str]] = {}
        self.index: Any = None
        """The index that the columns from pandas share."""
        earlier = None if saved is None else _native.outline(saved)
        self._own_codes = [] if flags.get("missing") is None else texts(flags["missing"])
        inherits = earlier is not None and flags.get("prior") is None
        self._codes = self._own_codes + (earlier["missing"] if earlier and inherits else [])
        self._origin = flags.get("time_origin") or (earlier and earlier["time_origin"])
        self._skips_broken = bool(flags.get("skip_broken"))

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def table(self) -> _native.Table:
        """A copy, which later changes to the user's arrays leave alone."""
        origin = _iso(_moment(str(self._origin))) if self._origin else None
        return _native.Table(list(self.columns.items()), self._own_codes, origin)

    def add(
        self, values: Any, keyword: str, *, name: str | None = None, labels: bool = False
    ) -> str:
        """Adds one column, and gives its name: that of a Series, or else the keyword."""
        if isinstance(values, str):
            values, name = self._named(values, keyword), name or values
        elif is_table(values):
            columns = list(named_columns(values))
            if len(columns) != 1:
                raise ValueError(f"{keyword} must be one column, not {[it for it, _ in columns]}")
            name, values = name or columns[0][0], columns[0][1]
        own = getattr(values, "name", None)
        name = name or (keyword if own is None else str(own))
        column = self._labels(values, name) if labels else self._numbers(values, name)
        if self.columns and len(column) != len(self):
            first = next(iter(self.columns))
            raise ValueError(f"{name!r} has {len(column)} rows, and {first!r} has {len(self)}")
        self._align(values, name)
        # A lag of a column has that column's name.
        while name in self.columns and not np.array_equal(
            column, self.columns[name], equal_nan=not labels
        ):
            name += "'"
        self.columns[name] = column
        return name

    def add_several(self, values: Any, keyword: str, names: list[str] | None = None) -> list[str]:
        """Adds each column of a table, a matrix or a list of names, under any `names`."""
        columns: list[tuple[str | None, Any]]
        if is_table(values):
            columns = list(named_columns(values))
        elif (
            isinstance(values, str) or is_pandas(values, "Series") or getattr(values, "name", None)
        ):
            columns = [(None, values)]
        else:
            array = as_array(values, keyword)
            if (
                array.ndim == 1
                and self.given is not None
                and all(isinstance(it, str) for it in array)
            ):
                columns = [(None, str(it)) for it in array]
            elif array.ndim == 2:
                columns = [(f"x{nth}", column) for nth, column in enumerate(array.T, 1)]
            else:
                columns = [(None, values if is_pandas(values, "Index") else array)]
        if not columns:
            raise ValueError(f"{keyword} has no columns")
        if names is not None:
            if len(names) != len(columns):
                raise ValueError(f"{keyword} must have the columns {names}, but has {len(columns)}")
            columns = [(name, column) for name, (_, column) in zip(names, columns, strict=True)]
        return [self.add(column, keyword.lower(), name=name) for name, column in columns]

    def _named(self, name: str, keyword: str) -> Any:
        if self.given is None:
            raise TypeError(
                f"{keyword} is the name {name!r}, but the data have no names: give values"
            )
        found = [column for own, column in self.given if own == name]
        if len(found) != 1:
            fault = "more than one" if found else "no"
            raise ValueError(f"there is {fault} column {name!r} in {[it for it, _ in self.given]}")
        return found[0]

    def _align(self, values: Any, name: str) -> None:
        """pandas would match rows by their index, so to match them by place would be a surprise."""
        if not is_pandas(values, "Series"):
            return
        if self.index is not None and not self.index.equals(values.index):
            raise ValueError(
                f"the index of {name!r} is not that of the other columns: align them, or give "
                "its to_numpy() to match rows by their place"
            )
        self.index = values.index

    def _labels(self, values: Any, name: str) -> list[str]:
        # As objects, so that a missing label is not made the text "nan", nor True a number.
        is_masked = isinstance(values, np.ma.MaskedArray)
        array = np.array(values.tolist() if is_masked else values, object)
        found = map(label, _one_column(array, name))
        return ["" if text in self._codes else text for text in found]

    def _numbers(self, values: Any, name: str) -> Floats:
        if not is_pandas(values, "Series", "Index"):
            values = _one_column(as_array(values, repr(name)), name)
        if (moments := times(values, repr(name))) is not None:
            return self._seconds(moments, name)
        numbers = floats(values, repr(name))
        codes = [np.inf, -np.inf] if self._skips_broken else []
        for code in self._codes:
            with suppress(ValueError), np.errstate(over="ignore"):
                codes += [float(code), float(np.float32(code))]
        return np.where(np.isin(numbers, codes), np.nan, numbers) if codes else numbers

    def _seconds(self, moments: Times, name: str) -> Floats:
        known = moments.at[~np.isnat(moments.at)]
        if not known.size:
            return np.full(moments.at.shape, np.nan)
        self._origin = self._origin or _iso(Times(known[0], moments.has_zone))
        origin = _moment(str(self._origin))
        if origin.has_zone != moments.has_zone:
            raise ValueError(f"{name!r} cannot be counted from {self._origin}: only one has a zone")
        return seconds(moments.at - origin.at)


def _one_column(array: np.ndarray, name: str) -> np.ndarray:
    if array.ndim == 2 and array.shape[1] == 1:
        return array[:, 0]
    if array.ndim != 1:
        raise ValueError(f"{name!r} must be one column, but has the shape {array.shape}")
    return array

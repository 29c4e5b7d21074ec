"""Whatever numpy or pandas holds, as floats, times or labels. pandas is never imported for that."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from numbers import Real
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats: TypeAlias = NDArray[np.float64]
Data: TypeAlias = ArrayLike | Sequence[object] | Mapping[Any, object]
"""A list, an array, a Series, a DataFrame or a dict, in which NaN, None and NA are missing."""

SECOND = np.timedelta64(1, "s")


class Times(NamedTuple):
    """Moments, which are in UTC if they had a zone."""

    at: NDArray[np.datetime64]
    has_zone: bool


def is_pandas(value: object, *classes: str) -> bool:
    """Whether a value is of one of these classes of pandas."""
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(value, tuple(getattr(pandas, it) for it in classes))


def is_missing(value: object) -> bool:
    """Whether a value is None, NaN, NaT, NA or masked."""
    if value is None or value is np.ma.masked or type(value).__name__ == "NAType":
        return True
    return bool(value != value)


def _fields(data: object) -> tuple[str, ...] | None:
    return data.dtype.names if isinstance(data, np.ndarray) else None


def is_table(data: object) -> bool:
    """Whether it has columns by name, as a DataFrame, a dict or a structured array has."""
    has_columns = hasattr(data, "columns") and not is_pandas(data, "Series")
    return has_columns or isinstance(data, Mapping) or _fields(data) is not None


def named_columns(table: Any) -> Iterator[tuple[str, Any]]:
    """Each column of a table, with its name as text."""
    if hasattr(table, "items"):
        return ((str(name), column) for name, column in table.items())
    return ((str(name), table[name]) for name in _fields(table) or table.columns)


def as_array(values: Any, name: str) -> NDArray[Any]:
    """A plain array, in which what was missing or masked is NaN or None."""
    if is_pandas(values, "Series", "Index") and values.dtype.kind in "biuf":
        return np.asarray(values.to_numpy(dtype=float, na_value=np.nan))
    if isinstance(values, np.ma.MaskedArray):
        is_numeric = values.dtype.kind in "biuf"
        return np.where(np.ma.getmaskarray(values), np.nan if is_numeric else None, values.data)  # type: ignore[arg-type]
    try:
        return np.asarray(list(values) if isinstance(values, Iterator) else values)
    except ValueError:
        raise ValueError(f"the rows of {name} differ in length") from None


def times(values: Any, name: str) -> Times | None:
    """The values as moments, if that is what they are."""
    if is_pandas(values, "Series", "Index") and getattr(values.dtype, "tz", None) is not None:
        return Times(values.array.tz_convert(None).to_numpy(), has_zone=True)
    array = as_array(values, name)
    if array.dtype.kind == "M":
        return Times(array.astype(np.promote_types(array.dtype, "M8[s]")), has_zone=False)
    if array.dtype.kind != "O":
        return None
    present = [it for it in array.flat if not is_missing(it)]
    if not present or not all(isinstance(it, date) for it in present):
        return None
    zones = {isinstance(it, datetime) and it.tzinfo is not None for it in present}
    if len(zones) > 1:
        raise ValueError(f"only some of the times in {name} have a zone")
    has_zone = zones.pop()

    def in_utc(moment: Any) -> Any:
        if is_missing(moment):
            return None
        return moment.astimezone(UTC).replace(tzinfo=None) if has_zone else moment

    return Times(
        np.array([in_utc(it) for it in array.flat], "M8[us]").reshape(array.shape), has_zone
    )


def seconds(spans: NDArray[np.timedelta64]) -> Floats:
    """Spans of time as seconds, rounded as by the command: the whole ones, and the rest."""
    is_known = ~np.isnat(spans)
    whole, rest = np.divmod(np.abs(spans[is_known]), SECOND)
    result = np.full(spans.shape, np.nan)
    result[is_known] = np.copysign(whole + rest / SECOND, spans[is_known] / SECOND)
    return result


def floats(values: Any, name: str) -> Floats:
    """Numbers of any shape, with NaN for what is missing. A span of time counts in seconds."""
    array = as_array(values, name)
    if array.dtype.kind in "biuf":
        return array.astype(np.float64, copy=False)
    if array.dtype.kind == "m":
        return seconds(array)
    result = np.full(array.size, np.nan)
    for place, value in enumerate(array.ravel().tolist()):
        if isinstance(value, Real | Decimal | np.bool_):
            result[place] = float(value)
        elif isinstance(value, timedelta):
            result[place] = value.total_seconds()
        elif not is_missing(value):
            hint = ": convert text first, as pandas' to_numeric and to_datetime do"
            raise TypeError(
                f"{name} must hold numbers, not {value!r}{hint * isinstance(value, str)}"
            )
    return result.reshape(array.shape)


def shaped(values: Any, name: str, *shape: int) -> Floats:
    """A copy of numbers of this shape, flattened. One number fills a vector."""
    array = floats(values, name)
    if array.ndim == 0 and (len(shape) == 1 or shape == (1, 1)):
        array = np.full(shape, array)
    if array.shape != shape:
        raise ValueError(f"{name} must have the shape {shape}, not {array.shape}")
    return array.flatten()


def label(value: object) -> str:
    """A category as text, empty if it is missing. One NaN makes floats of whole numbers."""
    if is_missing(value):
        return ""
    is_whole = isinstance(value, float | np.floating) and float(value).is_integer()
    return f"{value:.0f}" if is_whole else str(value)


def in_order(values: Any, names: list[str]) -> Any:
    """One row's values. Those of a dict, or of a Series with text for an index, go by name."""
    if is_pandas(values, "Series") and any(isinstance(it, str) for it in values.index):
        values = values.to_dict() if set(names) & set(values.index) else values.tolist()
    if not isinstance(values, Mapping):
        return values
    if absent := [name for name in names if name not in values]:
        raise ValueError(f"the row lacks {absent}")
    return [values[name] for name in names]

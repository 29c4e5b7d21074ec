"""Estimates and rows of numbers, as numpy arrays with names."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._arrays import Floats

if TYPE_CHECKING:
    import pandas as pd


class Estimate(NamedTuple):
    """A value with its sd and its central 95% interval. What is not known yet is NaN."""

    mean: float
    sd: float
    lower95: float
    upper95: float


class Estimates:
    """What is known of some parameters.

    `mean`, `sd`, `lower95` and `upper95` are arrays in the order of `names`, and `estimates[name]`
    is one `Estimate`. `covariance` is a matrix, or None if the model gives none.
    """

    def __init__(
        self, rows: Iterable[tuple[str, Sequence[float | None]]], covariance: Floats | None
    ) -> None:
        rows = list(rows)
        self.names = [name for name, _ in rows]
        table = np.array([numbers for _, numbers in rows], float).reshape(-1, 4).T.copy()
        self.mean: Floats = table[0]
        self.sd: Floats = table[1]
        self.lower95: Floats = table[2]
        self.upper95: Floats = table[3]
        self.covariance = None if covariance is None else covariance.reshape(len(rows), -1)

    def __getitem__(self, name: str | int) -> Estimate:
        if isinstance(name, str) and name not in self.names:
            raise KeyError(f"{name!r} is not one of {self.names}")
        place = self.names.index(name) if isinstance(name, str) else name
        return Estimate(*(float(getattr(self, field)[place]) for field in Estimate._fields))

    def to_frame(self) -> "pd.DataFrame":
        """A row for each parameter."""
        return Rows(((it, getattr(self, it)) for it in Estimate._fields), self.names).to_frame()

    def __repr__(self) -> str:
        width = max(map(len, self.names), default=0)
        lines = [" " * width + "".join(f"{field:>14}" for field in Estimate._fields)]
        for place, name in enumerate(self.names):
            lines.append(name.ljust(width) + "".join(f"{it:>14.7g}" for it in self[place]))
        return "\n".join(lines)


class Rows(dict[str, NDArray[Any]]):
    """Arrays with an entry for each row of the data, by name or as attributes."""

    def __init__(self, arrays: Iterable[tuple[str, NDArray[Any]]], index: object = None) -> None:
        super().__init__(arrays)
        self._index: Any = index

    def __getattr__(self, name: str) -> NDArray[Any]:
        if name not in self:
            raise AttributeError(f"{name!r} is not one of {list(self)}")
        return self[name]

    def to_frame(self) -> "pd.DataFrame":
        """The arrays as columns, under the index of the data."""
        import pandas as pd

        return pd.DataFrame(dict(self), index=self._index)

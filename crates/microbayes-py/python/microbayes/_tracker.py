"""The Kalman filter of ready-made parts, one reading at a time.

A drift is the sd of a state's change over one unit of time.
"""

from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arrays import Data, shaped
from ._flags import Precision
from ._native import Step
from ._online import PLAIN, Estimator
from ._tables import Estimate


class Level(NamedTuple):
    """A random walk."""

    drift: float


class Trend(NamedTuple):
    """A level, and its rate per unit of time."""

    level_drift: float
    rate_drift: float


class Cycle(NamedTuple):
    """A sine wave: its value now, and a quarter of a period on."""

    period: float
    drift: float


class Correlated(NamedTuple):
    """Noise that is correlated over a time, as from a filtered sensor."""

    sd: float
    time_constant: float


class Coefficient(NamedTuple):
    """The slope on one feature less its centre."""

    drift: float
    centre: float = 0.0


Part: TypeAlias = Level | Trend | Cycle | Correlated | Coefficient


class Tracker(Estimator):
    """A Kalman filter whose reading is the sum of some `parts`, plus noise; robust by default.

    The first readings say where the states are, unless `mean` and `sd` give a guess at each.
    `track` learns the drifts and the noise from a log, and `restore` makes a Tracker of its result.
    For matrices of your own there is `Kalman`.
    """

    def __init__(
        self,
        parts: Part | Iterable[Part],
        noise_sd: float,
        *,
        mean: ArrayLike = 0.0,
        sd: ArrayLike | None = None,
        gate: float | None = None,
        exact: bool = False,
        precision: Precision = "f64",
    ) -> None:
        listed = []
        for part in [parts] if isinstance(parts, Part) else parts:
            if not isinstance(part, Part):
                raise TypeError(
                    f"a part is a Level, Trend, Cycle, Correlated or Coefficient, not {part!r}"
                )
            listed.append((type(part).__name__, part[0], part[-1]))
        start = _native.Start(precision, exact, None, gate)
        self._load(start.tracker(listed, noise_sd, None))
        if sd is not None:
            size = len(self._core.estimates())
            self._load(
                start.tracker(
                    listed, noise_sd, (shaped(mean, "mean", size), shaped(sd, "sd", size))
                )
            )
        elif np.any(mean):
            raise ValueError("mean goes with sd, which says how far off it may be")

    def advance(self, elapsed: float = 1.0) -> None:
        """Lets time pass."""
        self._core.advance(elapsed)

    def observe(self, reading: float | None, features: Data = ()) -> Step | None:
        """Learns from a reading, with a feature for each `Coefficient`. It takes no time."""
        if type(features) not in PLAIN:
            features = self._ordered(features)
        return self._core.observe(reading, features, None)

    def predictive(self, features: Data = ()) -> Estimate:
        """What is expected of a reading now. To forecast, advance a copy first."""
        return Estimate(*self._core.forecast(self._ordered(features)))

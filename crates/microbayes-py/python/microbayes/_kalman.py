"""The Kalman filter on the user's own matrices, with its smoother and EM."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arrays import Data, Floats, floats, is_table, named_columns, shaped
from ._calls import warn
from ._flags import Precision
from ._online import PLAIN
from ._snapshots import Online, Saved
from ._tables import Estimate, Estimates

Pair: TypeAlias = tuple[Floats, Floats]


class States(NamedTuple):
    """Each state's mean and sd, by row and state. They are NaN while a state is not known."""

    mean: Floats
    sd: Floats


def _step(transition: ArrayLike | None, noise: ArrayLike | None, size: int) -> Pair:
    if transition is None or noise is None:
        raise ValueError("give both transition and process_noise")
    matrix = shaped(transition, "transition", size, size)
    if np.ndim(noise) < 2:
        noise = np.diag(shaped(noise, "process_noise", size))
    return matrix, shaped(noise, "process_noise", size, size)


def _sensors(rows: ArrayLike | None, sd: ArrayLike | None, size: int) -> Pair:
    if rows is None or sd is None:
        raise ValueError("give both sensors and sensor_sd")
    matrix = np.atleast_2d(floats(rows, "sensors"))
    count = max(len(matrix), 1)
    return shaped(matrix, "sensors", count, size), shaped(sd, "sensor_sd", count)


def _by_rows(values: Data, name: str, width: int) -> Floats:
    if is_table(values):
        values = np.column_stack([floats(column, repr(it)) for it, column in named_columns(values)])
    array = floats(values, name)
    array = array[:, np.newaxis] if array.ndim == 1 and width == 1 else array
    if array.ndim != 2 or array.shape[1] != width or not len(array):
        raise ValueError(f"{name} must have some rows of {width}, not the shape {array.shape}")
    return array


class Kalman(Online):
    """The textbook Kalman filter, of up to 32 states, with the bits of firmware's `Kalman`.

        x ← F x + push + noise of covariance Q        reading i = H[i] x + noise of sd sensor_sd[i]

    `transition` is F, `sensors` is H, and `process_noise` is Q or its diagonal. The sensors' noises
    are independent. Each state starts at `mean` ± `sd`; by default the first readings say where it
    is.

    A snapshot holds the states but not the matrices, which firmware keeps in flash. So give a
    device's bytes to `restore` of a filter that has them.
    """

    def __init__(
        self,
        transition: ArrayLike,
        sensors: ArrayLike,
        process_noise: ArrayLike,
        sensor_sd: ArrayLike,
        *,
        mean: ArrayLike = 0.0,
        sd: ArrayLike = np.inf,
        precision: Precision = "f64",
    ) -> None:
        size = len(np.atleast_1d(floats(transition, "transition")))
        start = _native.Kalman.unstarted(
            shaped(mean, "mean", size), shaped(sd, "sd", size), precision
        )
        self._load(
            start, _step(transition, process_noise, size), _sensors(sensors, sensor_sd, size)
        )

    def _load(self, snapshot: bytes, step: Pair | None = None, sensors: Pair | None = None) -> None:
        self._core = _native.Kalman(snapshot, step, sensors)
        self._step, self._sensors, self._size = step, sensors, len(self._core.start()[0])

    def _saved(self) -> bytes:
        return self._core.snapshot()

    def _matrices(self) -> tuple[Pair, Pair]:
        if self._step is None or self._sensors is None:
            raise ValueError("a snapshot holds no matrices: use Kalman(...).restore(snapshot)")
        return self._step, self._sensors

    def __reduce__(self) -> tuple[Any, ...]:
        return *super().__reduce__(), (self._step, self._sensors)

    def __setstate__(self, matrices: tuple[Pair | None, Pair | None]) -> None:
        self._load(self._saved(), *matrices)

    def restore(self, saved: Saved) -> None:
        """Takes the start, the states and the float of a snapshot, and keeps its own matrices."""
        other = Kalman.from_snapshot(saved)
        if other._size != self._size:
            raise ValueError(f"the snapshot has {other._size} states, not {self._size}")
        self._load(other._saved(), self._step, self._sensors)

    def advance(
        self,
        push: ArrayLike | None = None,
        *,
        transition: ArrayLike | None = None,
        process_noise: ArrayLike | None = None,
    ) -> None:
        """Takes a step, in which a control adds `push` to the states. Matrices are for it alone."""
        if transition is None and process_noise is None:
            self._core.advance(push, None)
        else:
            self._core.advance(push, _step(transition, process_noise, self._size))

    def observe(
        self,
        readings: Data,
        *,
        sensors: ArrayLike | None = None,
        sensor_sd: ArrayLike | None = None,
    ) -> Floats:
        """Learns from a reading of each sensor, of which any may be missing.

        It gives each reading less its prediction, which allows for the readings before it. Any
        `sensors` and `sensor_sd` are for this call alone.
        """
        if type(readings) not in PLAIN:
            readings = np.atleast_1d(floats(readings, "readings"))
        if sensors is None and sensor_sd is None:
            return self._core.observe(readings, None)
        return self._core.observe(readings, _sensors(sensors, sensor_sd, self._size))

    @property
    def count(self) -> int:
        """The readings that it has taken, each sensor's counted apart."""
        return self._core.totals()[0]

    @property
    def process_noise(self) -> Floats:
        """Q."""
        return self._matrices()[0][1].reshape(self._size, -1).copy()

    @property
    def sensor_sd(self) -> Floats:
        """The sd of each sensor's noise."""
        return self._matrices()[1][1].copy()

    def mean(self) -> Floats:
        """The states' means. It raises while the readings do not tell one from the others."""
        return self._core.moments()[0]

    def covariance(self) -> Floats:
        """The states' covariance. It raises as `mean` does."""
        return self._core.moments()[1].reshape(self._size, -1)

    def posterior(self) -> Estimates:
        """What is known of each state."""
        rows = [(f"state{it}", self.combination(row)) for it, row in enumerate(np.eye(self._size))]
        is_known = not any(np.isnan(estimate.mean) for _, estimate in rows)
        return Estimates(rows, self.covariance() if is_known else None)

    def combination(self, weights: ArrayLike) -> Estimate:
        """What is known of the sum of each state times its weight."""
        return Estimate(*self._core.forecast(weights, None))

    def predictive(self, sensor: int = 0) -> Estimate:
        """What is expected of a reading from one sensor now."""
        rows, sd = self._matrices()[1]
        return Estimate(*self._core.forecast(rows.reshape(len(sd), -1)[sensor], sd[sensor]))

    def ln_evidence(self) -> float | None:
        """The log density of all the readings."""
        return self._core.totals()[1]

    def reset(self) -> None:
        """Goes back to before the first reading."""
        self._core.restart()

    def _log(self, readings: Data, pushes: Data | None) -> tuple[int, Floats, Floats | None]:
        rows = _by_rows(readings, "readings", len(self.sensor_sd))
        pushed = None if pushes is None else _by_rows(pushes, "pushes", self._size)
        if pushed is not None and len(pushed) != len(rows):
            raise ValueError(f"there are {len(pushed)} pushes for {len(rows)} rows of readings")
        return len(rows), rows.ravel(), None if pushed is None else pushed.ravel()

    def filter(self, readings: Data, pushes: Data | None = None) -> States:
        """Each row's states, given the rows so far. A row is a step, and each sensor's reading.

        As `smooth` and `fit` do, it goes from the filter's start, and leaves the filter as it is.
        """
        found = self._core.filter(self._log(readings, pushes))
        return States(*(it.reshape(-1, self._size) for it in found))

    def smooth(self, readings: Data, pushes: Data | None = None) -> States:
        """Each row's states, given the whole log, in f64."""
        found = _native.kalman_smooth(
            (self._core.start(), *self._matrices()), self._log(readings, pushes)
        )
        return States(*(it.reshape(-1, self._size) for it in found))

    def fit(self, readings: Data, pushes: Data | None = None, *, held: Sequence[int] = ()) -> Self:
        """A new filter, with the `process_noise` and `sensor_sd` that are most likely, by EM.

        This filter's own are the first guess. Each of the independent disturbances that make up Q
        is scaled, so a zero stays zero. The sensors whose numbers are `held` keep their noise.
        """
        step, sensors = self._matrices()
        if absent := [it for it in held if it not in range(len(sensors[1]))]:
            raise ValueError(f"there are no sensors {absent} to hold")
        model, log = (self._core.start(), step, sensors), self._log(readings, pushes)
        noise, sd, has_settled = _native.kalman_fit(model, log, held)
        if not has_settled:
            warn("the search for the noises had not settled when it was stopped")
        fitted = self.from_snapshot(self)
        fitted.__setstate__(((step[0], noise), (sensors[0], sd)))
        fitted.reset()
        return fitted

    def __repr__(self) -> str:
        return (
            f"A Kalman filter after {self.count} readings, in {self.precision}\n{self.posterior()}"
        )

"""What the estimators of the host library share, and the regression."""

import operator
from collections.abc import Callable, Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arrays import Data, in_order, shaped
from ._calls import rewording, texts, told, worded
from ._flags import Precision
from ._native import Step
from ._snapshots import Online, Saved, bytes_of
from ._tables import Estimate, Estimates

PLAIN = (np.ndarray, list, tuple)
"""Rows of these types go straight to the compiled code."""


class Estimator(Online):
    """An estimator whose parameters have a posterior."""

    _core: _native.Estimator

    def _load(self, snapshot: bytes, names: Sequence[str] = ()) -> None:
        self._core = _native.Estimator(snapshot, names)

    def _start(self, make: Callable[[], bytes], proper: str, names: Sequence[str] = ()) -> None:
        """Starts from the snapshot that `make` gives. `proper` says how to get a proper prior."""
        try:
            self._load(make(), names)
        except ValueError as error:
            is_wanting = "proper prior" in str(error) or "known or guessed" in str(error)
            hint = f": give {proper}" if is_wanting else ""
            raise ValueError(f"{error}{hint}") from None

    def _saved(self) -> bytes:
        return self._core.snapshot()

    def _ordered(self, features: Data) -> Data:
        row: Data = in_order(features, self._core.inputs)
        return (row,) if np.isscalar(row) else row

    @property
    def count(self) -> int:
        """The readings that it has taken."""
        return self._core.count()

    def posterior(self) -> Estimates:
        """What is known of each parameter."""
        return Estimates(self._core.estimates(), self._core.covariance())

    def ln_evidence(self) -> float | None:
        """The log density of all the readings; None under a flat prior or forgetting."""
        return self._core.ln_evidence()

    def reset(self) -> None:
        """Goes back to before the first reading."""
        self._core.restart()

    def __repr__(self) -> str:
        return worded(_native.inspect(self._saved())["text"]).rstrip()


class Stationary(Estimator):
    """An estimator of parameters that stay as they are, or that it follows by forgetting."""

    def forget(self, steps: int) -> None:
        """Forgets as much as this many readings would have, as after a sleep."""
        self._core.advance(steps)

    def merge(self, other: Saved) -> None:
        """Learns all that `other` has. Their one prior counts once, and neither may forget."""
        if other is self:
            raise ValueError("merging an estimator with itself would count its readings twice")
        snapshot = bytes_of(other)
        with rewording():
            outcome = self._core.merge(snapshot)
        told(outcome)

    def _density(self, *arguments: object) -> float:
        step = self.from_snapshot(self).observe(*arguments)  # type: ignore[attr-defined]
        return np.nan if step is None else float(step.ln_density)


class Regression(Stationary):
    """Recursive least squares with error bars: firmware's `Regression`, robust by default.

    `features` is their number or their names. As in firmware, an intercept is a feature that is
    always 1. Each coefficient is believed to be `prior_mean` ± `prior_sd`, which may be lists; by
    default nothing is known. `noise_sd` alone is a known noise, and with `noise_worth` a guess that
    is worth that many readings. `forget` is the factor by which old readings fade, `feature_noise`
    the sd of each feature's own noise, and `gate` the sds beyond which a reading is a glitch.
    `exact` gives the textbook model, which learns every reading.
    """

    def __init__(
        self,
        features: int | Iterable[str],
        *,
        prior_mean: ArrayLike = 0.0,
        prior_sd: ArrayLike = np.inf,
        noise_sd: float | None = None,
        noise_worth: float | None = None,
        feature_noise: ArrayLike | None = None,
        forget: float | None = None,
        gate: float | None = None,
        exact: bool = False,
        precision: Precision = "f64",
    ) -> None:
        names = texts(features) if isinstance(features, Iterable) else []
        size = len(names) if isinstance(features, Iterable) else limited(features, "features")
        prior = [shaped(prior_mean, "prior_mean", size), shaped(prior_sd, "prior_sd", size)]
        prior.append(
            np.empty(0) if feature_noise is None else shaped(feature_noise, "feature_noise", size)
        )
        check_noise(noise_sd, noise_worth)
        start = _native.Start(precision, exact, forget, gate)
        self._start(
            lambda: start.regression(prior, noise_sd, noise_worth), "prior_sd and noise_sd", names
        )

    @property
    def names(self) -> list[str]:
        """The features, in order."""
        return self._core.inputs

    def observe(
        self, features: Data, reading: float | None, weight: float | None = None
    ) -> Step | None:
        """Learns from one reading, unless it or a feature is missing, or it is refused as a glitch.

        `features` is in order, or by name in a dict or a Series. An exact regression takes a
        `weight`, by which the variance of the reading's noise is divided.
        """
        if type(features) not in PLAIN:
            features = self._ordered(features)
        return self._core.observe(reading, features, weight)

    def predictive(self, features: Data) -> Estimate:
        """What is expected of a reading with these features."""
        return Estimate(*self._core.forecast(self._ordered(features)))

    def ln_predictive(self, features: Data, reading: float) -> float:
        """The log density of a reading, which is not learned."""
        return self._density(features, reading)


def limited(size: int, name: str) -> int:
    """A number of features or entries that the core supports."""
    if not 1 <= operator.index(size) <= 32:
        raise ValueError(f"{name} must be from 1 to 32, not {size}")
    return size


def check_noise(noise_sd: float | None, noise_worth: float | None) -> None:
    """Refuses the worth of a guess that is not given."""
    if noise_sd is None and noise_worth is not None:
        raise ValueError("noise_worth goes with noise_sd, the guess that is worth that much")

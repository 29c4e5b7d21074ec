"""The conjugate models, one reading at a time.

A prior is a guess, `about`, that is `worth` some readings. Without one nothing is known, and the
estimates are NaN until the readings settle them. `forget` is the factor by which old readings fade.
By default a model is in its robust form; `exact` gives the textbook's, which also takes a `weight`:
the number of times that a reading counts.
"""

from collections.abc import Iterable
from typing import TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arrays import Data, label, shaped
from ._flags import Precision
from ._native import Step
from ._online import Stationary, check_noise, limited
from ._tables import Estimate


class Form(TypedDict, total=False):
    forget: float | None
    gate: float | None
    exact: bool
    precision: Precision


def _settings(
    *,
    forget: float | None = None,
    gate: float | None = None,
    exact: bool = False,
    precision: str = "f64",
) -> _native.Start:
    return _native.Start(precision, exact, forget, gate)


def _guess(about: float | None, worth: float | None) -> list[float]:
    if about is None and worth is not None:
        raise ValueError("worth goes with about, the guess that is worth that much")
    return [] if about is None else [about, 1.0 if worth is None else worth]


class Conjugate(Stationary):
    """A conjugate model of numbers."""

    def _begin(self, prior: str, numbers: list[float], form: Form, proper: str = "about") -> None:
        self._start(lambda: _settings(**form).conjugate(prior, numbers), proper)


class Measurements(Conjugate):
    """A conjugate model of a measurement."""

    def observe(self, reading: float | None, *, weight: float | None = None) -> Step | None:
        """Learns from one reading, unless it is missing, or is refused as a glitch."""
        return self._core.observe(reading, (), weight)

    def predictive(self) -> Estimate:
        """What is expected of the next reading."""
        return Estimate(*self._core.forecast(()))

    def ln_predictive(self, reading: float) -> float:
        """The log density of a reading, which is not learned."""
        return self._density(reading)


class Normal(Measurements):
    """A level, and the variance of its noise.

    The level is guessed to be `about`, a guess that is `worth` some readings, 1 by default.
    `noise_sd` alone is a known noise, and with `noise_worth` a guess that is worth that many
    readings.
    """

    def __init__(
        self,
        about: float | None = None,
        worth: float | None = None,
        *,
        noise_sd: float | None = None,
        noise_worth: float | None = None,
        **form: Unpack[Form],
    ) -> None:
        check_noise(noise_sd, noise_worth)
        level = _guess(about, worth)
        mean, readings = level or [0.0, 0.0]
        if noise_sd is not None and noise_worth is None:
            self._begin("mean", [mean, noise_sd, readings], form)
        else:
            is_given = level or noise_sd is not None
            numbers = [mean, readings, noise_sd or 0.0, noise_worth or 0.0] if is_given else []
            self._begin("normal", numbers, form, "about and noise_sd")


class Variance(Measurements):
    """The variance of the noise about a known `level`. Its sd is guessed to be `about`."""

    def __init__(
        self,
        level: float,
        about: float | None = None,
        worth: float | None = None,
        **form: Unpack[Form],
    ) -> None:
        self._begin("variance", [level, *_guess(about, worth)], form)


class Bernoulli(Conjugate):
    """A probability, which is guessed to be `about`, a guess that is `worth` some trials."""

    def __init__(
        self, about: float | None = None, worth: float | None = None, **form: Unpack[Form]
    ) -> None:
        self._begin("bernoulli", _guess(about, worth), form)

    def observe(
        self, successes: float | None, trials: int = 1, *, weight: float | None = None
    ) -> Step | None:
        """Learns from one outcome, or from the successes in several trials."""
        return self._core.observe(successes, (trials,), weight)

    def predictive(self, trials: int = 1) -> Estimate:
        """The successes that are expected in this many trials."""
        return Estimate(*self._core.forecast((trials,)))

    def ln_predictive(self, successes: int, trials: int = 1) -> float:
        """The log probability of some successes, which are not learned."""
        return self._density(successes, trials)


class Poisson(Conjugate):
    """A rate of events, which is guessed to be `about`, a guess that is `worth` some events."""

    def __init__(
        self, about: float | None = None, worth: float | None = None, **form: Unpack[Form]
    ) -> None:
        self._begin("poisson", _guess(about, worth), form)

    def observe(
        self, count: float | None, exposure: float = 1.0, *, weight: float | None = None
    ) -> Step | None:
        """Learns from a count of events over some time, or other exposure."""
        return self._core.observe(count, (exposure,), weight)

    def predictive(self, exposure: float = 1.0) -> Estimate:
        """The count that is expected over this exposure."""
        return Estimate(*self._core.forecast((exposure,)))

    def ln_predictive(self, count: int, exposure: float = 1.0) -> float:
        """The log probability of a count, which is not learned."""
        return self._density(count, exposure)


class Exponential(Conjugate):
    """A rate of failure, which is guessed to be `about`, a guess that is `worth` some failures."""

    def __init__(
        self, about: float | None = None, worth: float | None = None, **form: Unpack[Form]
    ) -> None:
        self._begin("exponential", _guess(about, worth), form)

    def observe(
        self, lifetime: float | None, censored: bool = False, *, weight: float | None = None
    ) -> Step | None:
        """Learns from a lifetime, or if `censored` from the age of a unit that has not failed."""
        return self._core.observe(lifetime, (censored,), weight)

    def predictive(self) -> Estimate:
        """What is expected of the next lifetime."""
        return Estimate(*self._core.forecast(()))

    def ln_predictive(self, lifetime: float, censored: bool = False) -> float:
        """The log density of a lifetime, which is not learned."""
        return self._density(lifetime, censored)


class Categorical(Stationary):
    """The shares of `categories`, in a device's order. The prior is `worth` sightings of each."""

    def __init__(
        self, categories: Iterable[object], worth: ArrayLike = 0.0, **form: Unpack[Form]
    ) -> None:
        names = [label(it) for it in categories]
        counts = shaped(worth, "worth", len(names))
        self._start(lambda: _settings(**form).conjugate("categorical", counts), "worth", names)

    def observe(self, category: object, *, weight: float | None = None) -> Step | None:
        """Learns from one sighting, unless it is missing. A device's categories are 0, 1..."""
        name = label(category)
        return self._core.observe_label(name, weight) if name else None

    def ln_predictive(self, category: object) -> float:
        """The log probability of a sighting, which is not learned."""
        return self._density(category)


class Multivariate(Stationary):
    """The mean of a vector of `size` entries, and the covariance of its noise.

    The mean is guessed to be `about` and the covariance `covariance`, a guess that is `worth` some
    readings. Or give `noise_covariance`, if that is known.
    """

    def __init__(
        self,
        size: int,
        about: ArrayLike | None = None,
        worth: float = 1.0,
        *,
        covariance: ArrayLike | None = None,
        noise_covariance: ArrayLike | None = None,
        **form: Unpack[Form],
    ) -> None:
        is_known = noise_covariance is not None
        if (covariance is not None) != (about is not None and not is_known):
            raise ValueError("about goes with either covariance or noise_covariance")
        mean = shaped(0.0 if about is None else about, "about", limited(size, "size"))
        given = noise_covariance if is_known else covariance
        matrix = np.zeros(size**2) if given is None else shaped(given, "the covariance", size, size)
        readings = 0.0 if about is None else worth
        self._start(lambda: _settings(**form).vector(mean, matrix, readings, is_known), "about")

    def observe(self, reading: Data, *, weight: float | None = None) -> Step | None:
        """Learns from one vector, unless an entry is missing, or it is refused as a glitch."""
        return self._core.observe_vector(reading, weight)

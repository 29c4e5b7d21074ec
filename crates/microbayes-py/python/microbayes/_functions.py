"""The sampler, `maximize` and least squares, on a function of your own.

The function takes an array of up to 32 parameters, in f64. An exception that it raises ends the
search, and comes back as itself.
"""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arrays import Data, Floats, floats, is_pandas, named_columns, shaped
from ._calls import warn
from ._flags import Range
from ._online import check_noise
from ._results import Diagnosis
from ._tables import Estimates

if TYPE_CHECKING:
    from ._native import Peak as Found


class Peak(Estimates):
    """The most probable parameters, with error bars from the curvature there.

    `mean`, `sd`, `lower95` and `upper95` are arrays in the order of `names`, and `peak[name]` is
    one `Estimate`. They are blind to skew and to other peaks. `figures` has the rest, such as
    `calls`.
    """

    def __init__(self, names: list[str], found: "Found") -> None:
        super().__init__(zip(names, found["estimates"], strict=True), found["covariance"])
        self.figures = dict(found["figures"])
        if found["doubt"] is not None:
            warn(found["doubt"])

    def __repr__(self) -> str:
        figures = ", ".join(f"{name} {value:.6g}" for name, value in self.figures.items())
        return f"{super().__repr__()}\n\n{figures}"


class Samples(Diagnosis):
    """A sampler's draws, with their diagnosis.

    `draws` has an array by chain and draw for each name, which `arviz.from_dict` takes as a
    posterior.
    """

    def __init__(self, names: list[str], chains: list[list[Floats]], doubts: list[str]) -> None:
        self.draws: dict[str, Floats] = dict(zip(names, map(np.array, chains), strict=True))
        super().__init__([], ([(name, list(it)) for name, it in self.draws.items()], doubts))


def _start(start: Data) -> tuple[list[str], Floats]:
    """The parameters' names, and their values."""
    if isinstance(start, Mapping) or is_pandas(start, "Series"):
        named = dict(named_columns(start))
        return list(named), shaped(list(named.values()), "start", len(named))
    size = floats(start, "start").size
    return [f"x[{it}]" for it in range(size)], shaped(start, "start", size)


def _count(value: int | None, name: str) -> None:
    if value is not None and value < 0:
        raise ValueError(f"{name} cannot be negative")


def maximize(
    ln_density: Callable[[Floats], float],
    start: ArrayLike | Mapping[str, float],
    *,
    max_calls: int = 200_000,
) -> Peak:
    """Climbs from `start` to a peak of a log density, with no gradient. NaN counts as zero density.

    It raises if there is no peak within `max_calls`, and warns if the peak has no error bars.
    """
    names, point = _start(start)
    _count(max_calls, "max_calls")
    return Peak(names, _native.maximize(ln_density, point, max_calls))


def least_squares(
    residuals: Callable[[Floats], ArrayLike],
    start: ArrayLike | Mapping[str, float],
    *,
    noise_sd: float | None = None,
    noise_worth: float | None = None,
    prior_mean: ArrayLike = 0.0,
    prior_sd: ArrayLike = np.inf,
    exact: bool = False,
    max_iterations: int = 2000,
) -> Peak:
    """Fits a curve by the Levenberg-Marquardt method.

    `residuals` gives each reading less its prediction, in the order in which they were read. Leave
    missing readings out: NaN means that the parameters are impossible. The noise and the prior are
    as for `Regression`. The error bars widen if the residuals are correlated, unless `exact`.
    """
    names, point = _start(start)
    check_noise(noise_sd, noise_worth)
    _count(max_iterations, "max_iterations")
    prior = shaped(prior_mean, "prior_mean", len(names)), shaped(prior_sd, "prior_sd", len(names))

    def as_floats(parameters: Floats) -> Floats:
        found = floats(residuals(parameters), "the residuals")
        if found.ndim != 1:
            raise ValueError(
                f"the residuals must be one for each reading, not of the shape {found.shape}"
            )
        return found

    search = point, prior, (noise_sd, noise_worth), exact, max_iterations
    return Peak(names, _native.least_squares(as_floats, search))


def sample(
    ln_density: Callable[[Floats], float],
    starts: Mapping[str, tuple[float, float]],
    *,
    bounds: Mapping[str, Range] | None = None,
    chains: int | None = None,
    draws: int | None = None,
    seed: int | None = None,
) -> Samples:
    """Draws from a posterior with firmware's adaptive sampler, and warns if it cannot be trusted.

    `starts` names the parameters in order, each with a range (low, high) over which the chains
    start. Make that much wider than the posterior. `bounds` has the (low, high) of any that are
    confined, with None for an open end. By default there are 4 chains of 10,000 draws, after a
    warm-up. The same `seed` gives the same draws.
    """
    if not isinstance(starts, Mapping):
        raise TypeError("starts must be a dict of (low, high) by name")
    bounds = bounds or {}
    if strangers := [name for name in bounds if name not in starts]:
        raise ValueError(f"bounds has {strangers}, which are not in starts")
    for name, value in [("chains", chains), ("draws", draws), ("seed", seed)]:
        _count(value, name)
    parameters = []
    for name, given in starts.items():
        spread = floats(given, f"the start of {name!r}")
        if spread.shape != (2,) or not np.isfinite(spread).all() or spread[0] > spread[1]:
            raise ValueError(f"the start of {name!r} must be a range (low, high), not {given!r}")
        ends = shaped(bounds.get(name, (None, None)), f"the bounds of {name!r}", 2)
        parameters.append((str(name), spread, ends))
    found = _native.sample(ln_density, parameters, chains, draws, seed)
    return Samples([name for name, _, _ in parameters], *found)

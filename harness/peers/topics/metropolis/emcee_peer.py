"""Times emcee, vectorised over its walkers, on one of the benchmark's densities."""

import sys
import warnings
from collections.abc import Callable

import emcee
import numpy as np
from numpy.typing import NDArray
from timing import answer, fastest

with warnings.catch_warnings():
    warnings.simplefilter("ignore", FutureWarning)
    import arviz as az

Floats = NDArray[np.float64]

WALKERS = 128
STEPS = 5000
BURN_IN = 500


def gaussian(x: Floats, data: Floats) -> Floats:
    correlation, z = data[0], x * data[1:]
    rest = ((z[:, 1:] - correlation * z[:, :-1]) ** 2).sum(axis=1)
    return np.asarray(-0.5 * (z[:, 0] ** 2 + rest / (1 - correlation**2)))


def banana(x: Floats, _data: Floats) -> Floats:
    return -0.5 * x[:, 0] ** 2 - 2 * (x[:, 1] - x[:, 0] ** 2) ** 2


def decay(x: Floats, data: Floats) -> Floats:
    residuals = data[1::2] - x[:, :1] * np.exp(-x[:, 1:2] * data[::2]) - x[:, 2:]
    squares: Floats = ((residuals / 0.05) ** 2).sum(axis=1) + ((x / 10) ** 2).sum(axis=1)
    return -0.5 * squares


DENSITIES: dict[str, Callable[[Floats, Floats], Floats]] = {
    "gaussian": gaussian,
    "banana": banana,
    "decay": decay,
}


def main() -> None:
    density, size, data = DENSITIES[sys.argv[1]], int(sys.argv[2]), np.fromfile(sys.argv[3])

    def sample() -> Floats:
        np.random.seed(1)
        sampler = emcee.EnsembleSampler(WALKERS, size, density, args=(data,), vectorize=True)
        sampler.run_mcmc(1 + 0.01 * np.random.randn(WALKERS, size), STEPS)
        return np.asarray(sampler.get_chain(discard=BURN_IN))

    seconds, draws = fastest(sample, repeats=2)

    def least_ess(method: str) -> float:
        return min(float(az.ess(draws[:, :, i].T, method=method)) for i in range(size))

    answer(seconds=seconds, bulk=least_ess("bulk"), tail=least_ess("tail"))


if __name__ == "__main__":
    main()

"""The 95% intervals of statsmodels and river on the logs of `cargo xtask calibration`.

The arguments are a file of logs, and the settings in JSON. For each case it prints each method's
name with its interval for each log, or null where it has none.
"""

import json
import math
import sys
from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from river.linear_model import BayesianLinearRegression
from scipy.optimize import least_squares
from scipy.stats import norm
from statsmodels.regression.linear_model import WLS
from statsmodels.stats.proportion import proportion_confint
from statsmodels.stats.rates import confint_poisson
from statsmodels.tsa.statespace.structural import UnobservedComponents

Column = NDArray[np.float64]
Interval = tuple[float, float]
Methods = dict[str, Interval]

SETTINGS = json.loads(sys.argv[2])
Z = float(norm.ppf(0.975))
# statsmodels' default number of lags, and a far larger one, which suits these logs better.
LAGS = {"HAC": None, "HAC, 50 lags": 50}


def around(centre: float, sd: float) -> Interval:
    return centre - Z * sd, centre + Z * sd


def by_statsmodels(y: Column, design: Column, weights: Column | float = 1.0) -> Methods:
    """The intervals for the last coefficient of a least-squares fit."""
    model = WLS(y, design, weights, hasconst=True)
    fits = {"classical": model.fit(use_t=False)}
    for name, lags in LAGS.items():
        fits[name] = model.fit(cov_type="HAC", cov_kwds={"maxlags": lags})
    return {name: around(fit.params[-1], fit.bse[-1]) for name, fit in fits.items()}


def by_river(y: Column, design: Column, smoothing: float | None = None) -> Methods:
    """It learns no noise, so it is told the true sd of 1. Its prior is made all but flat."""
    model = BayesianLinearRegression(alpha=1e-9, beta=1, smoothing=smoothing)
    names = [str(column) for column in range(design.shape[1])]
    model.learn_many(pd.DataFrame(design, columns=names), pd.Series(y))
    # The forecast at a unit input is the coefficient, with the noise added.
    forecast = model.predict_dist_one({names[-1]: 1.0})
    return {"river": around(forecast.mu, math.sqrt(forecast.sigma**2 - 1))}


def of_mean(y: Column) -> Methods:
    return by_statsmodels(y, np.ones((len(y), 1)))


def level(y: Column, is_current: Column) -> Methods:
    y = y[is_current > 0]
    return of_mean(y) | by_river(y, np.ones((len(y), 1)))


def gain(y: Column, x: Column) -> Methods:
    design = np.column_stack([np.ones_like(x), x])
    return by_statsmodels(y, design) | by_river(y, design)


def recent_gain(y: Column, x: Column) -> Methods:
    design = np.column_stack([np.ones_like(x), x])
    weights = SETTINGS["forget"] ** np.arange(len(y))[::-1]
    return by_statsmodels(y, design, weights) | by_river(y, design, SETTINGS["forget"])


def time_constant(y: Column, time: Column) -> Methods:
    """scipy finds the curve, and statsmodels gets the model that is linearised there."""

    def slopes(curve: Column) -> Column:
        decay = np.exp(-time / curve[2])
        return np.column_stack([np.ones_like(time), decay, curve[1] * decay * time / curve[2] ** 2])

    def errors(curve: Column) -> Column:
        return np.asarray(curve[0] + curve[1] * np.exp(-time / curve[2]) - y)

    fit = least_squares(errors, SETTINGS["curve_start"], slopes, method="lm")
    return by_statsmodels(fit.jac @ fit.x - fit.fun, fit.jac)


def last_level(y: Column, _: Column) -> Methods:
    model = UnobservedComponents(y, "local level")
    state = model.filter(model.fit(disp=False, return_params=True), return_ssm=True)
    mean, variance = state.filtered_state[0, -1], state.filtered_state_cov[0, 0, -1]
    return {"classical": around(mean, math.sqrt(variance))}


def rate(counts: Column, is_current: Column) -> Methods:
    counts = counts[is_current > 0]
    return of_mean(counts) | {"classical": confint_poisson(counts.sum(), len(counts), "score")}


def probability(faults: Column, _: Column) -> Methods:
    wilson = proportion_confint(faults.sum(), len(faults), method="wilson")
    return of_mean(faults) | {"classical": wilson}


def failure_rate(lifetimes: Column, _: Column) -> Methods:
    inverses = {name: (1 / high, 1 / low) for name, (low, high) in of_mean(lifetimes).items()}
    return inverses | {"classical": confint_poisson(len(lifetimes), lifetimes.sum(), "score")}


def by_method(runs: list[Methods]) -> list[tuple[str, list[Interval | None]]]:
    return [
        (name, [run[name] if np.isfinite(run[name]).all() else None for run in runs])
        for name in runs[0]
    ]


def main() -> None:
    job: Callable[[Column, Column], Methods] = globals()[SETTINGS["function"]]
    cases = np.fromfile(sys.argv[1]).reshape(SETTINGS["shape"])
    print(json.dumps([by_method([job(y, x) for y, x in logs]) for logs in cases]))


if __name__ == "__main__":
    main()

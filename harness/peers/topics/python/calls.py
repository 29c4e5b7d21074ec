"""Times one workload, for microbayes and for its peer. Each gets rows in the form that suits it."""

import sys
from importlib.machinery import ExtensionFileLoader, ModuleSpec
from importlib.util import module_from_spec

import numpy as np
from timing import answer, fastest

WORKLOAD, SOURCE, LIBRARY = sys.argv[1:]
RNG = np.random.default_rng(1)

# The package as cargo built it, with no wheel in between.
NATIVE = "microbayes._native"
LOADER = ExtensionFileLoader(NATIVE, LIBRARY)
sys.modules[NATIVE] = module_from_spec(ModuleSpec(NATIVE, LOADER, origin=LIBRARY))
LOADER.exec_module(sys.modules[NATIVE])
sys.path.insert(0, SOURCE)

import microbayes as mb  # noqa: E402


def line(rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Eight features, of which the first is 1, and their readings."""
    X = np.column_stack([np.ones(rows), RNG.normal(size=(rows, 7))])
    return X, X @ np.arange(8.0) + RNG.normal(size=rows)


def observe() -> None:
    """One row into a Bayesian linear regression with a known noise."""
    from river.linear_model import BayesianLinearRegression

    X, y = line(20_000)
    rows = list(zip(X, y.tolist(), strict=True))
    dicts = [(dict(enumerate(x.tolist())), reading) for x, reading in rows]

    def ours(exact: bool) -> float:
        model = mb.Regression(8, prior_sd=1, noise_sd=1, exact=exact)
        for x, reading in rows:
            model.observe(x, reading)
        return model.predictive(X[0]).mean

    def theirs() -> float:
        model = BayesianLinearRegression(alpha=1, beta=1)
        for x, reading in dicts:
            model.learn_one(x, reading)
        return float(model.predict_one(dicts[0][0]))

    (seconds, found), (peer, expected) = fastest(lambda: ours(True), 9), fastest(theirs, 9)
    np.testing.assert_allclose(found, expected, rtol=1e-9)
    robust = fastest(lambda: ours(False), 9)[0]
    answer(ours=seconds / len(y), theirs=peer / len(y), robust=robust / len(y))


def kalman() -> None:
    """One step and two readings, of four states with dense matrices."""
    from filterpy.kalman import KalmanFilter

    F, H = 0.9 * np.eye(4) + 0.03 * RNG.normal(size=(4, 4)), RNG.normal(size=(2, 4))
    Q, rows = np.cov(RNG.normal(size=(4, 9))), list(RNG.normal(size=(10_000, 2)))

    def ours() -> np.ndarray:
        model = mb.Kalman(F, H, Q, 1, sd=1)
        for readings in rows:
            model.advance()
            model.observe(readings)
        return model.mean()

    def theirs() -> np.ndarray:
        model = KalmanFilter(4, 2)
        model.F, model.H, model.Q = F, H, Q
        for readings in rows:
            model.predict()
            model.update(readings)
        return np.ravel(model.x)

    (seconds, found), (peer, expected) = fastest(ours, 9), fastest(theirs, 9)
    np.testing.assert_allclose(found, expected, rtol=1e-9)
    answer(ours=seconds / len(rows), theirs=peer / len(rows))


def regress() -> None:
    """A whole array, with each row's one-step error."""
    from statsmodels.regression.recursive_ls import RecursiveLS

    X, y = line(100_000)
    seconds, found = fastest(lambda: mb.regress(X[:, 1:], y, exact=True).errors, 9)
    peer, expected = fastest(lambda: RecursiveLS(y, X).fit().forecasts_error[0])
    np.testing.assert_allclose(found[20:], expected[20:], atol=1e-7)
    robust = fastest(lambda: mb.regress(X[:, 1:], y).errors, 9)[0]
    # `fit` also smooths, which the errors do not need.
    unsmoothed = fastest(lambda: RecursiveLS(y, X).filter().forecasts_error[0])[0]
    times = {"ours": seconds, "theirs": peer, "robust": robust, "filter": unsmoothed}
    answer(**{name: total / len(y) for name, total in times.items()})


{"observe": observe, "kalman": kalman, "regress": regress}[WORKLOAD]()

"""One reading at a time gives the bits of a whole log, which are the command's."""

import copy
import math
import pickle

import numpy as np
import pandas as pd
import pytest

import microbayes as mb

pytestmark = pytest.mark.filterwarnings("ignore::microbayes.MicrobayesWarning")

MODES = ["stop", "idle", "run, fast"]
GUESS = {"about": 0.2, "worth": 3}
WEAK = {"about": 0.5, "worth": 0.1}
# The class and its keywords; the arguments of `observe` from a row; the function and its keywords.
CASES = {
    "regression": (
        mb.Regression, {"features": 3}, lambda it: ([1, it.raw, it.temp], it.volts),
        mb.regress, {"y": "volts", "x": ["raw", "temp"]},
    ),
    "tracking": (
        mb.Regression, {"features": 2, "prior_sd": 9, "noise_sd": 0.02, "forget": 0.98},
        lambda it: (np.array([1.0, it.raw]), it.volts),
        mb.regress, {"y": "volts", "x": "raw", "prior_sd": 9, "noise_sd": 0.02, "forget": 0.98},
    ),
    "normal": (mb.Normal, {}, lambda it: [it.level], mb.estimate, {"column": "level"}),
    "mean": (
        mb.Normal, GUESS | {"noise_sd": 3.1}, lambda it: [it.temp],
        mb.estimate, GUESS | {"noise_sd": 3.1, "column": "temp"},
    ),
    "bernoulli": (
        mb.Bernoulli, GUESS, lambda it: [it.lost, it.sent],
        mb.estimate, GUESS | {"model": "bernoulli", "column": "lost", "trials": "sent"},
    ),
    "poisson": (
        mb.Poisson, GUESS | {"forget": 0.9}, lambda it: [it.lost, it.hours],
        mb.estimate,
        GUESS | {"forget": 0.9, "model": "poisson", "column": "lost", "exposure": "hours"},
    ),
    "exponential": (
        mb.Exponential, {}, lambda it: [it.hours, it.running],
        mb.estimate, {"model": "exponential", "column": "hours", "censored": "running"},
    ),
    "categorical": (
        mb.Categorical, {"categories": MODES}, lambda it: [it.mode],
        mb.estimate, {"model": "categorical", "column": "mode", "categories": MODES},
    ),
}  # fmt: skip


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize("name", CASES)
def test_an_object_ends_as_the_command_does(
    log: pd.DataFrame, name: str, exact: bool, precision: str
) -> None:
    kind, settings, arguments, function, flags = CASES[name]
    it = kind(**settings, exact=exact, precision=precision)
    fresh, errors = it.snapshot(), []
    for row in log.itertuples():
        if row.Index % 100 == 7:
            it = pickle.loads(pickle.dumps(it))
        step = it.observe(*arguments(row))
        errors.append(np.nan if step is None else step.error)
    fit = function(log, **flags, exact=exact, precision=precision)
    assert it.snapshot(notes=False) == fit.snapshot(notes=False)
    np.testing.assert_array_equal(errors, fit.errors)
    np.testing.assert_array_equal(it.posterior().upper95, fit.upper95)
    assert (it.ln_evidence(), it.precision) == (fit.to_dict()["ln_evidence"], precision)
    assert type(mb.restore(fit)) is kind
    it.reset()
    assert it.snapshot() == fresh


@pytest.mark.parametrize(
    ("segment", "arguments", "flags"),
    [
        (None, lambda it: [it.level], {"column": "level"}),
        (mb.Poisson, lambda it: [it.lost], WEAK | {"model": "poisson", "column": "lost"}),
        (
            mb.Bernoulli,
            lambda it: [it.lost, it.sent],
            WEAK | {"model": "bernoulli", "column": "lost", "trials": "sent"},
        ),
    ],
)
def test_a_detector_ends_as_the_command_does(
    log: pd.DataFrame, segment: type, arguments: object, flags: dict, precision: str
) -> None:
    log = log.dropna()
    it = mb.Detector(segment and segment(**WEAK, precision=precision), odds=90, precision=precision)
    changes = [change for row in log.itertuples() if (change := it.observe(*arguments(row)))]
    fit = mb.changepoints(log, **flags, odds=90, precision=precision)
    assert it.snapshot(notes=False) == fit.snapshot(notes=False)
    assert [change.start for change in changes] == list(fit.changepoints) != []
    assert all(0.98 < change.probability <= 1 for change in changes)
    assert it.run_length() == fit.to_dict()["run_length"]


def test_a_fit_carries_on_as_an_object(log: pd.DataFrame, precision: str) -> None:
    log = log.dropna().assign(intercept=1, time=lambda it: range(len(it)))
    for function, flags, step in [
        (
            mb.regress,
            {"y": "volts", "x": ["raw", "temp"]},
            lambda it, row: it.observe(row, row.volts),
        ),
        (
            mb.changepoints,
            {"column": "volts", "x": ["raw"]},
            lambda it, row: it.observe(row.volts, row),
        ),
        (
            mb.track,
            {"column": "level", "trend": True},
            lambda it, row: (it.advance(), it.observe(row.level)),
        ),
        (
            mb.regress,
            {"y": "volts", "x": "raw", "drift": "auto"},
            lambda it, row: (it.advance(), it.observe(row.volts, row.raw)),
        ),
    ]:
        first = function(log[:200], **flags, precision=precision)
        it = mb.restore(first)
        for _, row in log[200:].iterrows():
            step(it, row)
        whole = function(log[200:], **flags, resume=first)
        assert it.snapshot(notes=False) == whole.snapshot(notes=False)
        assert it.posterior().names == whole.names


@pytest.mark.parametrize("markov", [False, True])
def test_a_mixture_scores_as_predict_does(log: pd.DataFrame, markov: bool, precision: str) -> None:
    readings = log[["level", "temp"]]
    fit = mb.mixture(readings, components=2, markov=markov, missing=90, precision=precision)
    it, readings = mb.restore(fit), readings.dropna()
    scores = [it.observe(row) for row in readings.to_dict("records")]
    rows = fit.predict(readings)
    assert [score[:3] for score in scores] == list(
        zip(rows.ln_density, rows.component, rows.anomalous, strict=True)
    )
    assert rows.anomalous.sum() >= 2 and it.observe([np.nan, 1]) is None
    assert copy.copy(it).observe([10, 20])[:3] == it.observe([10, 20])[:3]


def test_the_regression_is_the_textbooks() -> None:
    rng = np.random.default_rng(2)
    X, y, weights = rng.normal(size=(30, 3)), rng.normal(size=30), rng.uniform(0.5, 2, 30)
    halves = [
        mb.Regression(list("abc"), prior_mean=[1, 0, 0], prior_sd=2, noise_sd=0.5, exact=True)
        for _ in range(2)
    ]
    for row in range(30):
        halves[row % 2].observe(np.asfortranarray(X)[row], y[row], weights[row])
    it = halves[0]
    it.merge(halves[1])
    covariance = np.linalg.inv(np.eye(3) / 4 + X.T * weights @ X / 0.25)
    mean = covariance @ (np.array([1, 0, 0]) / 4 + X.T * weights @ y / 0.25)
    np.testing.assert_allclose(it.posterior().mean, mean, rtol=1e-12)
    np.testing.assert_allclose(it.posterior().covariance, covariance, rtol=1e-11)
    centre, variance = X[0] @ mean, X[0] @ covariance @ X[0] + 0.25
    assert it.predictive(dict(zip("cba", X[0, ::-1], strict=True)))[:2] == pytest.approx(
        (centre, variance**0.5)
    )
    assert it.ln_predictive(X[0], centre) == pytest.approx(-0.5 * math.log(math.tau * variance))
    assert (it.count, it.names) == (30, ["a", "b", "c"])


def test_the_models_that_the_command_does_not_fit() -> None:
    values = np.random.default_rng(3).normal(size=(200, 3)) + [1, 2, 3]
    spread, vector, robust = (
        mb.Variance(1.0, exact=True),
        mb.Multivariate(3, exact=True),
        mb.Multivariate(3),
    )
    known = mb.Multivariate(3, about=0, worth=50, noise_covariance=np.eye(3), exact=True)
    for row in values:
        spread.observe(row[0])
        assert not any(it.observe(row).refused for it in (vector, robust, known))
    assert spread.posterior().mean == pytest.approx(((values[:, 0] - 1) ** 2).sum() / 198)
    np.testing.assert_allclose(vector.posterior().mean[:3], values.mean(axis=0))
    np.testing.assert_allclose(known.posterior().mean, values.sum(axis=0) / 250)
    assert robust.observe([1, 2, 1e3]).refused

    fading = mb.Normal(5, noise_sd=1, forget=0.5, exact=True)
    fading.observe(9, weight=3)
    assert fading.posterior().mean == pytest.approx(8)
    fading.forget(2)
    assert fading.posterior().sd > 0.5


def test_the_markov_filter_is_the_forward_algorithm() -> None:
    matrix, shares, total = np.array([[0.9, 0.1], [0.3, 0.7]]), np.array([0.2, 0.8]), 0.0
    it = mb.MarkovFilter(matrix, start=shares)
    for likelihoods in np.random.default_rng(4).uniform(size=(20, 2)):
        it.observe(np.log(likelihoods))
        total += np.log(shares @ likelihoods)
        filtered = shares * likelihoods / (shares @ likelihoods)
        shares = filtered @ matrix
    np.testing.assert_allclose(it.probabilities(), filtered)
    assert it.ln_evidence() == pytest.approx(total) and it.likeliest() == filtered.argmax()
    assert it.observe([np.nan, 0]) is None
    np.testing.assert_allclose(copy.deepcopy(it).probabilities(), shares)


@pytest.mark.parametrize(
    ("make", "call", "error", "words"),
    [
        (
            lambda: mb.Regression(["a", "b"]),
            lambda it: it.observe([1], 2),
            ValueError,
            "2 features",
        ),
        (
            lambda: mb.Regression(["a", "b"]),
            lambda it: it.observe({"a": 1}, 2),
            ValueError,
            "lacks",
        ),
        (
            lambda: mb.Regression(2),
            lambda it: it.observe(np.ones((2, 2)), 2),
            TypeError,
            "flat sequence",
        ),
        (lambda: mb.Regression(2), lambda it: it.observe([1, "2"], 2), TypeError, "numbers"),
        (lambda: mb.Regression(2), lambda it: it.observe([1, 2], "3"), TypeError, "real number"),
        (lambda: mb.Regression(2), lambda it: it.observe([1, np.inf], 2), ValueError, "infinite"),
        (lambda: mb.Regression(2), lambda it: it.observe([1, 2], 2, 3), ValueError, "exact"),
        (
            lambda: mb.Regression(2),
            lambda it: it.merge(mb.Regression(2, noise_sd=1)),
            ValueError,
            "priors",
        ),
        (lambda: mb.Regression(2), lambda it: it.merge(mb.Normal()), ValueError, "holds"),
        (lambda: mb.Normal(precision="f32"), lambda it: it.observe(1e60), ValueError, "infinite"),
        (mb.Normal, lambda it: it.forget(-1), ValueError, "whole number"),
        (mb.Bernoulli, lambda it: it.observe(3, 2), ValueError, "successes"),
        (mb.Poisson, lambda it: it.observe(1.5), ValueError, "whole number"),
        (lambda: mb.Categorical([1, 2]), lambda it: it.observe(3), ValueError, "not one of"),
        (lambda: mb.Multivariate(2), lambda it: it.observe([1, 2, 3]), ValueError, "2 entries"),
        (mb.Detector, lambda it: it.observe(1, [2]), ValueError, "0 features"),
        (lambda: mb.Tracker(mb.Level(1), 1), lambda it: it.advance(-1), ValueError, "time"),
        (
            lambda: mb.MarkovFilter(dwell_times=[1, 2]),
            lambda it: it.observe([0]),
            ValueError,
            "2 states",
        ),
        (
            lambda: mb.Kalman(1, [[1], [1]], 1, 1),
            lambda it: it.observe([1, np.inf]),
            ValueError,
            "infinite",
        ),
        (lambda: mb.Kalman(1, 1, 1, 1), lambda it: it.observe([1, 2]), ValueError, "1 sensors"),
        (lambda: mb.Kalman(1, 1, 1, 1), lambda it: it.advance([np.nan]), ValueError, "control"),
    ],
)
def test_a_bad_call_raises_and_changes_nothing(
    make: object, call: object, error: type[Exception], words: str
) -> None:
    it = make()
    before = it.snapshot()
    with pytest.raises(error, match=words):
        call(it)
    assert it.snapshot() == before and repr(it)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: mb.Regression(33), "from 1 to 32"),
        (lambda: mb.Regression(2, forget=0.99), "give prior_sd and noise_sd"),
        (lambda: mb.Regression(2, prior_sd=[1, 2, 3]), "prior_sd must have the shape"),
        (lambda: mb.Normal(precision="int"), "'f32' or 'f64'"),
        (lambda: mb.Bernoulli(1.5), "must be"),
        (lambda: mb.Detector(mb.Poisson()), "proper prior"),
        (lambda: mb.MarkovFilter([[0.5, 0.1], [0.5, 0.5]]), "must be"),
        (lambda: mb.Kalman(np.eye(2), [1, 0], [[1, 2], [2, 1]], 1), "positive semidefinite"),
        (lambda: mb.Kalman(np.eye(33), np.ones(33), 1, 1), "from 1 to 32"),
        (lambda: mb.Normal.from_snapshot(mb.Poisson()), "no Normal"),
        (lambda: mb.restore(mb.Normal().snapshot()[:25]), "the snapshot"),
    ],
)
def test_bad_settings_are_named(make: object, words: str) -> None:
    with pytest.raises(ValueError, match=words):
        make()

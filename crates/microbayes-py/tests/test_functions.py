"""The sampler, `maximize` and least squares, against closed forms."""

import math
import pickle

import numpy as np
import pytest

import microbayes as mb

SIZES = [1, 3, 8, 9, 21]


def gaussian(size: int) -> tuple[np.ndarray, np.ndarray]:
    root = np.random.default_rng(size).normal(size=(size, size))
    return np.arange(size) + 1.0, root @ root.T / size + np.eye(size)


@pytest.mark.parametrize("size", SIZES)
def test_maximize_finds_a_gaussian_exactly(size: int) -> None:
    mean, covariance = gaussian(size)
    precision = np.linalg.inv(covariance)
    peak = mb.maximize(lambda x: -0.5 * (x - mean) @ precision @ (x - mean), np.zeros(size))
    np.testing.assert_allclose(peak.mean, mean, atol=1e-4)
    np.testing.assert_allclose(peak.covariance, covariance, atol=1e-4)
    assert peak.figures["ln_evidence"] == pytest.approx(
        0.5 * np.linalg.slogdet(math.tau * covariance)[1], abs=1e-4
    )


@pytest.mark.parametrize("size", SIZES)
def test_least_squares_of_a_line_is_the_textbooks(size: int) -> None:
    rng = np.random.default_rng(size)
    X, y = rng.normal(size=(200, size)), rng.normal(size=200)
    mean, squares = np.linalg.lstsq(X, y, rcond=None)[:2]
    fit = mb.least_squares(lambda b: y - X @ b, np.ones(size), exact=True)
    np.testing.assert_allclose(fit.mean, mean, atol=1e-6)
    np.testing.assert_allclose(
        fit.covariance, squares / (200 - size) * np.linalg.inv(X.T @ X), atol=1e-7
    )
    assert (fit.figures["dof"], fit.figures["effective_rows"]) == (200 - size, 200)


def test_least_squares_widens_for_readings_that_repeat() -> None:
    y = np.random.default_rng(0).normal(size=200).repeat(16)
    wide, narrow = (
        mb.least_squares(lambda b: y - b[0], {"level": 1}, exact=it) for it in (False, True)
    )
    # The truth is 4, and a variance from 200 values is known to a few tenths of itself.
    assert 2.5 < wide["level"].sd / narrow["level"].sd < 6


def test_the_draws_of_a_beta_and_a_gamma() -> None:
    def ln_density(x: np.ndarray) -> float:
        p, rate = x
        return 3 * math.log(p) + 7 * math.log(1 - p) + 4 * math.log(rate) - 2 * rate

    starts, bounds = {"p": (0.01, 0.99), "rate": (0.1, 9)}, {"p": (0, 1), "rate": (0, None)}
    found = mb.sample(ln_density, starts, bounds=bounds, draws=3000)
    assert found.trusted and found.draws["rate"].shape == (4, 3000)
    assert (abs(found.summary.mean - [1 / 3, 2.5]) < 4 * found.summary.mcse_mean).all()
    assert mb.diagnose(found).to_dict() == pickle.loads(pickle.dumps(found)).to_dict()
    for seed, is_same in [(1, True), (2, False)]:
        again = mb.sample(ln_density, starts, bounds=bounds, draws=3000, seed=seed)
        assert np.array_equal(again.draws["p"], found.draws["p"]) == is_same


def test_the_draws_of_a_padded_gaussian() -> None:
    mean, covariance = gaussian(9)
    precision = np.linalg.inv(covariance)
    starts = {f"x{it}": (-5, 15) for it in range(9)}
    found = mb.sample(lambda x: -0.5 * (x - mean) @ precision @ (x - mean), starts)
    assert found.names == list(starts)
    assert (abs(found.summary.mean - mean) < 4 * found.summary.mcse_mean).all()
    assert (abs(found.summary.sd - np.diag(covariance) ** 0.5) < 4 * found.summary.mcse_sd).all()


def test_trouble_is_told() -> None:
    with pytest.warns(mb.MicrobayesWarning):
        assert not mb.sample(
            lambda x: -((x[0] ** 2 - 25) ** 2), {"gain": (-9, 9)}, draws=500
        ).trusted
    with pytest.warns(mb.MicrobayesWarning, match="no error bars"):
        assert math.isnan(mb.maximize(lambda x: -abs(x[0] - 2), {"a": 0.3})["a"].sd)
    with pytest.raises(ValueError, match="within reach"):
        mb.maximize(lambda x: x[0], [0], max_calls=500)
    with pytest.raises(ValueError, match="from 1 to 32"):
        mb.maximize(sum, np.zeros(33))
    with pytest.raises(ValueError, match="one for each reading"):
        mb.least_squares(lambda x: 1.0, [0])
    with pytest.raises(TypeError):
        mb.maximize(lambda x: None, [0])


@pytest.mark.parametrize("raised", [KeyError("mine"), ValueError("--exact"), KeyboardInterrupt()])
def test_an_exception_comes_back_as_itself(
    raised: BaseException, capfd: pytest.CaptureFixture
) -> None:
    def failing(healthy: object) -> object:
        calls = iter(range(3))

        def function(x: np.ndarray) -> object:
            if next(calls, None) is None:
                raise raised
            return healthy(x)

        return function

    for call in [
        lambda: mb.maximize(failing(lambda x: -x @ x), [1, 2]),
        lambda: mb.least_squares(failing(lambda x: x[0] - np.arange(5)), [1]),
        lambda: mb.sample(failing(lambda x: -x @ x), {"a": (0, 1)}),
    ]:
        with pytest.raises(type(raised)) as caught:
            call()
        assert caught.value is raised and caught.traceback[-1].name == "function"
    assert capfd.readouterr().err == ""

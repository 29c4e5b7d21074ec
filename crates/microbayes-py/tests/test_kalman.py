"""The filter on the user's matrices, against the textbook's equations in numpy."""

import pickle

import numpy as np
import pytest

import microbayes as mb


def textbook(
    F: np.ndarray,
    H: np.ndarray,
    Q: np.ndarray,
    sd: np.ndarray,
    readings: np.ndarray,
    pushes: np.ndarray,
) -> tuple[list, list]:
    """The means and covariances of the filter and the Rauch-Tung-Striebel smoother, from 0 ± 3."""
    x, P, filtered, predicted = np.zeros(len(F)), 9 * np.eye(len(F)), [], []
    for z, push in zip(readings, pushes, strict=True):
        x, P = F @ x + push, F @ P @ F.T + Q
        predicted.append((x, P))
        seen = ~np.isnan(z)
        gain = P @ H[seen].T @ np.linalg.inv(H[seen] @ P @ H[seen].T + np.diag(sd[seen] ** 2))
        x, P = x + gain @ (z[seen] - H[seen] @ x), P - gain @ H[seen] @ P
        filtered.append((x, P))
    smoothed = [filtered[-1]]
    for (x, P), (ahead, wider) in zip(filtered[-2::-1], predicted[:0:-1], strict=True):
        gain, (later, narrower) = P @ F.T @ np.linalg.inv(wider), smoothed[0]
        smoothed.insert(0, (x + gain @ (later - ahead), P + gain @ (narrower - wider) @ gain.T))
    return filtered, smoothed


@pytest.mark.parametrize("size", [1, 4, 7, 12])
def test_the_filter_and_the_smoother(size: int) -> None:
    rng = np.random.default_rng(size)
    F, H = 0.8 * np.eye(size) + 0.05 * rng.normal(size=(size, size)), rng.normal(size=(2, size))
    root, sd = rng.normal(size=(size, size)), np.array([0.5, 2.0])
    readings, pushes = rng.normal(size=(25, 2)), rng.normal(size=(25, size))
    readings[5, 0] = readings[9] = np.nan
    filtered, smoothed = textbook(F, H, root @ root.T, sd, readings, pushes)

    it = mb.Kalman(F, H, root @ root.T, sd, sd=3)
    bare = mb.restore(it)
    for z, push in zip(readings, pushes, strict=True):
        it.advance(push)
        assert list(np.isnan(it.observe(z))) == list(np.isnan(z))
        it = pickle.loads(pickle.dumps(it))
        bare.advance(push, transition=F, process_noise=root @ root.T)
        bare.observe(z, sensors=H, sensor_sd=sd)
    assert bare.snapshot() == it.snapshot() and it.count == 47
    x, P = filtered[-1]
    np.testing.assert_allclose(it.mean(), x, atol=1e-10)
    np.testing.assert_allclose(it.posterior().covariance, P, atol=1e-10)
    assert it.predictive(1)[:2] == pytest.approx((H[1] @ x, (H[1] @ P @ H[1] + 4) ** 0.5))
    for ours, theirs in [(it.filter, filtered), (it.smooth, smoothed)]:
        states = ours(readings, pushes)
        np.testing.assert_allclose(states.mean, [x for x, _ in theirs], atol=1e-9)
        np.testing.assert_allclose(states.sd, [np.diag(P) ** 0.5 for _, P in theirs], atol=1e-9)
    with pytest.raises(ValueError, match="a snapshot has neither"):
        bare.advance()


def test_em_finds_the_peak_of_the_likelihood() -> None:
    rng = np.random.default_rng(1)
    position = (0.1 * rng.normal(size=400)).cumsum().cumsum()
    readings = position[:, None] + rng.normal(size=(400, 2)) * [0.5, 3]
    F, H = [[1, 1], [0, 1]], [[1, 0], [1, 0]]

    def ln_likelihood(speed_sd: float, *sensor_sd: float) -> float:
        it = mb.Kalman(F, H, [0, speed_sd**2], sensor_sd)
        for z in readings:
            it.advance()
            it.observe(z)
        return it.ln_evidence()

    fitted = mb.Kalman(F, H, [0, 1], 1).fit(readings)
    found = np.array([fitted.process_noise[1, 1] ** 0.5, *fitted.sensor_sd])
    assert fitted.process_noise[0, 0] == 0 and fitted.count == 0
    for change in 0.01 * np.vstack([np.eye(3), -np.eye(3)]):
        assert ln_likelihood(*found * (1 + change)) < ln_likelihood(*found)
    assert mb.Kalman(F, H, [0, 1], 1).fit(readings, held=[1]).sensor_sd[1] == 1


def test_ready_made_parts_are_their_matrices() -> None:
    parts, own = (
        mb.Tracker(mb.Trend(0.3, 0), 0.5, exact=True),
        mb.Kalman([[1, 1], [0, 1]], [1, 0], [0.09, 0], 0.5),
    )
    assert np.isnan(own.posterior().mean).all() and parts.posterior().covariance is None
    for reading in np.sin(range(30)):
        for it in (parts, own):
            it.advance()
            it.observe(reading)
    np.testing.assert_allclose(parts.posterior().covariance, own.covariance())
    assert parts.predictive() == pytest.approx(own.predictive())

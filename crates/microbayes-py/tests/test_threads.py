"""Threads, forks and Ctrl-C."""

import multiprocessing
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import microbayes as mb

NOISE = np.random.default_rng(0).normal(size=100_000)

LONG_CALLS = {
    "rows": lambda: mb.changepoints(np.tile(NOISE, 20), hypotheses=128),
    "drifts": lambda: mb.track(NOISE[:3000].cumsum(), period=400, harmonics=15, trend=True),
    "mixture": lambda: mb.mixture(NOISE.reshape(-1, 4), components=30, restarts=2),
    "em": lambda: mb.Kalman(np.eye(20), np.eye(20), 1, 1, sd=1).fit(NOISE[:20_000].reshape(-1, 20)),
    "sampler": lambda: mb.sample(lambda x: -x @ x, {"a": (0, 1)}, draws=10**9),
}


@pytest.mark.parametrize("name", LONG_CALLS)
def test_ctrl_c_ends_a_long_call_and_its_work(name: str) -> None:
    # The timer is a Python thread, so it fires only if the call lets go of the GIL.
    threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        LONG_CALLS[name]()

    def is_idle() -> bool:
        before = time.process_time()
        time.sleep(0.2)
        return time.process_time() - before < 0.002

    assert any(is_idle() for _ in range(100))


def test_threads_share_an_estimator_and_fit_side_by_side() -> None:
    shared = mb.Poisson(exact=True)

    def work(_: int) -> bytes:
        for count in range(2000):
            shared.observe(count % 3)
        return mb.track(NOISE[:500]).snapshot()

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(work, range(4))) == {mb.track(NOISE[:500]).snapshot()}
    assert shared.count == 8000 and shared.posterior().mean == pytest.approx(1999 / 2000)


def states() -> mb.MixtureFit:
    return mb.mixture(NOISE[:400] + 9 * (NOISE[400:800] > 0), components=2)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks by default")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_can_fit() -> None:
    expected = states().to_dict()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(states).get(60).to_dict() == expected

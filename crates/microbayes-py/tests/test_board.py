"""The calls of `board/saves.rs` give the bytes that an emulated Cortex-M4F saved."""

import json
import os
from pathlib import Path

import numpy as np
import pytest

import microbayes as mb

SAVED = os.environ.get("MICROBAYES_BOARD_SNAPSHOTS")
pytestmark = pytest.mark.skipif(SAVED is None, reason="needs QEMU; run by `cargo xtask test-all`")


def wave(row: int, channel: int) -> float:
    return (row + 3) * (row + 7 * channel) * 37 % 257 / 128 - 1


def level(row: int) -> float:
    return wave(row, 0) + (500 if row == 40 else 20 + 8 * (row // 70))


def kalman(size: int, precision: str) -> mb.Kalman:
    same, above, below = (np.eye(size, k=offset) for offset in (0, 1, -1))
    return mb.Kalman(
        0.9 * same + 0.1 * above,
        [same[0], np.full(size, 0.7)],
        0.03 * same + 0.01 * (above + below),
        [0.3, 1.1],
        mean=0.1,
        sd=np.where(same[1], np.inf, 2),
        precision=precision,
    )


def step_kalman(it: mb.Kalman, row: int) -> None:
    it.advance([wave(row, 3)] * len(it.process_noise))
    it.observe([wave(row, 1), wave(row, 2) if row % 5 else None])


CASES = {
    "regression": (
        lambda p: mb.Regression(
            2, prior_sd=30, noise_sd=0.6, noise_worth=3, forget=0.99, precision=p
        ),
        lambda it, row: it.observe([1, wave(row, 1)], level(row)),
    ),
    "normal": (
        lambda p: mb.Normal(20.1, 2, noise_sd=0.6, noise_worth=2, precision=p),
        lambda it, row: it.observe(level(row)),
    ),
    "poisson": (
        lambda p: mb.Poisson(exact=True, precision=p),
        lambda it, row: it.observe(row % 4, 0.3),
    ),
    "multivariate": (
        lambda p: mb.Multivariate(2, exact=True, precision=p),
        lambda it, row: it.observe([wave(row, 1), wave(row, 2)]),
    ),
    "detector": (lambda p: mb.Detector(precision=p), lambda it, row: it.observe(level(row))),
    "tracker": (
        lambda p: mb.Tracker([mb.Trend(0.1, 0.01), mb.Cycle(24, 0.02)], 0.6, precision=p),
        lambda it, row: (it.advance(0.7), it.observe(level(row))),
    ),
    "markov": (
        lambda p: mb.MarkovFilter(dwell_times=[5, 2, 9], precision=p),
        lambda it, row: it.observe([wave(row, channel) for channel in (1, 2, 3)], 0.3),
    ),
} | {f"kalman{n}": (lambda p, n=n: kalman(n, p), step_kalman) for n in (3, 6, 10)}


@pytest.mark.parametrize("name", CASES)
def test_the_same_calls_give_a_boards_bytes_and_those_carry_on(name: str, precision: str) -> None:
    theirs = bytes(json.loads(Path(SAVED).read_text())[f"{name}/{precision}"])
    make, step = CASES[name]
    ours = make(precision)
    for row in range(120):
        step(ours, row)
    # A robust estimator comes after a copy of the exact one, which a board does not save.
    assert ours.snapshot(notes=False)[-len(theirs) :] == theirs

    opened = mb.restore(theirs + b"\xff" * 64)
    assert type(opened) is type(ours)
    if isinstance(ours, mb.Kalman):
        opened = make(precision)
        opened.restore(theirs)
    for it in (ours, opened):
        step(it, 120)
    assert opened.snapshot(notes=False) == ours.snapshot(notes=False)

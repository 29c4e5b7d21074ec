"""The command to compare with, and a log for every model."""

import os
import subprocess
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

ROOT = Path(__file__).parents[3]
Command = Callable[[str], str]


@pytest.fixture(params=["f32", "f64"])
def precision(request: pytest.FixtureRequest) -> str:
    return request.param


@pytest.fixture
def log() -> pd.DataFrame:
    """300 rows with two glitches, a step, and gaps in the reading and in an input."""
    rng, rows = np.random.default_rng(5), 300
    noise = rng.normal(size=(4, rows))
    log = pd.DataFrame({"raw": rng.integers(1000, 3000, rows), "temp": 20 + 3 * noise[0]})
    log["volts"] = 0.5 + 0.002 * log.raw - 0.01 * log.temp + 0.02 * noise[1]
    log["level"] = 10 + 0.3 * noise[2] + 4 * (log.index > 180) + 0.02 * noise[3].cumsum()
    log["sent"] = rng.integers(20, 50, rows)
    log["lost"] = rng.binomial(log.sent, np.where(log.index > 180, 0.3, 0.05))
    log["failed"] = rng.random(rows) < 0.3
    log["hours"] = rng.exponential(40, rows)
    log["running"] = rng.integers(0, 2, rows)
    log["mode"] = rng.choice(["idle", "run, fast", "stop"], rows)
    milliseconds = pd.to_timedelta(rng.integers(500, 1500, rows).cumsum(), "ms")
    log["when"] = pd.Timestamp("2026-03-01 12:00") + milliseconds
    log.loc[[3, 120], ["volts", "level"]] = 90.0
    log.loc[[60, 61], ["volts", "level"]] = np.nan
    log.loc[200, "temp"] = np.nan
    return log


@pytest.fixture
def command(log: pd.DataFrame, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Command:
    """Runs the command in a folder that has `log.csv`, and gives what it prints."""
    program = os.environ.get("MICROBAYES_COMMAND", ROOT / "target/debug/microbayes")
    monkeypatch.chdir(tmp_path)
    log.to_csv("log.csv", index=False)

    def run(words: str) -> str:
        done = subprocess.run([program, *words.split()], capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run

"""Which state a machine is in, one reading at a time."""

import json
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arrays import Data, Floats, floats, in_order, shaped
from ._calls import worded
from ._flags import Precision
from ._online import PLAIN
from ._snapshots import Online, Saved, bytes_of


class MarkovFilter(Online):
    """The forward filter of a hidden Markov model, over log likelihoods from any source.

    Each row of `transitions` has a state's probabilities for the next reading. Or each state lasts
    its `dwell_times` on average, in any unit of time, and then goes to another in proportion to
    `transitions`, or to all alike. `start` weighs the states at the first reading.
    """

    def __init__(
        self,
        transitions: ArrayLike | None = None,
        *,
        dwell_times: ArrayLike | None = None,
        start: ArrayLike | None = None,
        precision: Precision = "f64",
    ) -> None:
        if transitions is None and dwell_times is None:
            raise ValueError("give transitions or dwell_times")
        size = len(
            np.atleast_1d(
                floats(dwell_times if transitions is None else transitions, "transitions")
            )
        )
        matrix = (
            np.ones(size**2)
            if transitions is None
            else shaped(transitions, "transitions", size, size)
        )
        times = None if dwell_times is None else shaped(dwell_times, "dwell_times", size)
        weights = None if start is None else shaped(start, "start", size)
        self._load(_native.MarkovFilter.unstarted(matrix, times, weights, precision))

    def _load(self, snapshot: bytes) -> None:
        self._core = _native.MarkovFilter(snapshot)

    def _saved(self) -> bytes:
        return self._core.snapshot()

    def observe(self, ln_likelihoods: ArrayLike | None, elapsed: float = 1.0) -> float | None:
        """Takes a reading's log likelihood in each state, and gives its log predictive density.

        For a missing reading only the time passes.
        """
        return self._core.observe(elapsed, ln_likelihoods)

    def advance(self, elapsed: float = 1.0) -> None:
        """Lets time pass with no reading."""
        self._core.observe(elapsed, None)

    def probabilities(self) -> Floats:
        """Each state's probability now."""
        return self._core.probabilities()

    def likeliest(self) -> int:
        """The most probable state, from 0."""
        return int(self.probabilities().argmax())

    @property
    def count(self) -> int:
        """The readings that it has taken."""
        return self._core.totals()[0]

    def ln_evidence(self) -> float:
        """The log density of all the readings."""
        return self._core.totals()[1]

    def reset(self) -> None:
        """Goes back to before the first reading."""
        self._core.restart()

    def __repr__(self) -> str:
        return f"A Markov filter after {self.count} readings: {self.probabilities()}"


class Score(NamedTuple):
    """What a mixture makes of one reading."""

    ln_density: float
    component: int
    """The most probable component, from 0."""
    anomalous: bool
    """Whether the reading is unlike every component."""
    responsibilities: Floats
    """Each component's probability."""


class Mixture(Online):
    """The result of `mixture`, or its snapshot, as a device runs it."""

    def __init__(self, saved: Saved) -> None:
        self._load(bytes_of(saved))

    def _load(self, snapshot: bytes) -> None:
        self._core = _native.Mixture(snapshot)
        self.names: list[str] = json.loads(_native.inspect(snapshot)["json"])["columns"]

    def _saved(self) -> bytes:
        return self._core.snapshot()

    def observe(self, reading: Data, elapsed: float = 1.0) -> Score | None:
        """Scores a reading, unless a value is missing.

        A hidden Markov model allows for the readings before, of which the last was `elapsed` rows
        ago.
        """
        if type(reading) not in PLAIN:
            reading = np.atleast_1d(floats(in_order(reading, self.names), "the reading"))
        score = self._core.observe(elapsed, reading)
        return None if score is None else Score(*score)

    def advance(self, elapsed: float = 1.0) -> None:
        """Lets time pass for a hidden Markov model."""
        self._core.advance(elapsed)

    def probabilities(self) -> Floats:
        """Each state's probability now, in a hidden Markov model; otherwise it is empty."""
        return self._core.probabilities()

    def __repr__(self) -> str:
        return worded(_native.inspect(self._saved())["text"]).rstrip()

"""The change point detector, one reading at a time."""

from typing import NamedTuple

from . import _native
from ._arrays import Data
from ._calls import rewording
from ._flags import Precision
from ._online import PLAIN, Estimator, Regression, Stationary
from ._tables import Estimate


class Change(NamedTuple):
    """A change that has been confirmed."""

    start: int
    """The number of its first reading, from 0. Missing readings have no number."""
    probability: float


class Detector(Estimator):
    """Finds where a signal changes, as firmware's `Detector` does.

    By default a segment is a level that may slope or wander, in noise of any size, and `precision`
    is its float. Otherwise `segment` is a `Regression` or a conjugate model of numbers with a
    proper prior, which each new segment starts from, in that model's float. The other keywords are
    those of `changepoints`. Its `posterior` is that of the current segment.
    """

    def __init__(
        self,
        segment: Stationary | None = None,
        *,
        mean_run: int | None = None,
        odds: int | None = None,
        delay: int | None = None,
        glitch_every: int | None = None,
        hypotheses: int | None = None,
        precision: Precision | None = None,
    ) -> None:
        if not isinstance(segment, Stationary | None):
            raise TypeError(f"segment must be a Regression or a conjugate model, not {segment!r}")
        if segment is not None and precision not in (None, segment.precision):
            raise ValueError(f"the segment is in {segment.precision}, not {precision}")
        settings = [mean_run, odds, delay, glitch_every, hypotheses]
        if any(it is not None and it < 0 for it in settings):
            raise ValueError(
                "mean_run, odds, delay, glitch_every and hypotheses cannot be negative"
            )
        prior = None if segment is None else segment.snapshot()
        names = segment.names if isinstance(segment, Regression) else []
        with rewording():
            self._start(
                lambda: _native.detector(prior, precision or "f64", settings),
                "the segment one",
                names,
            )

    def observe(self, reading: float | None, inputs: Data = ()) -> Change | None:
        """Takes a reading, and gives the change that it confirms, if any.

        `inputs` is a regression's features, or the trials, the exposure or the censoring.
        """
        if type(inputs) not in PLAIN:
            inputs = self._ordered(inputs)
        step = self._core.observe(reading, inputs, None)
        return None if step is None or step._change is None else Change(*step._change)

    def predictive(self, inputs: Data = ()) -> Estimate:
        """What is expected of the next reading, if no change comes."""
        return Estimate(*self._core.forecast(self._ordered(inputs)))

    def run_length(self) -> float:
        """The most probable number of readings in the current segment; NaN before the first."""
        return dict(self._core.indicators())["run_length"]

    def change_probability(self) -> float:
        """The probability of a change within the last `delay` readings."""
        return dict(self._core.indicators())["change_probability"]

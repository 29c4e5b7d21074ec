"""Times statsmodels on a state-space model: a likelihood pass, the smoother, or a whole fit.

The arguments are the job, a file of rows, and its number of columns. A row is a reading and its
features. With no features the model is a trend and two yearly harmonics in weeks; with them, each
coefficient drifts.
"""

import sys
import warnings

import numpy as np
from numpy.typing import NDArray
from statsmodels.tsa.statespace.kalman_smoother import SMOOTHER_STATE, SMOOTHER_STATE_COV
from statsmodels.tsa.statespace.mlemodel import MLEModel
from timing import answer, fastest

Array = NDArray[np.float64]
WEEKS_A_YEAR = 365.25 / 7
DRIFT, NOISE_SD = 0.01, 0.5
WIDE = 1e6


class Drifting(MLEModel):  # type: ignore[misc]
    """The parameters are the drifts and then the noise, as sds."""

    def __init__(self, rows: Array) -> None:
        self.is_seasonal = rows.shape[1] == 1
        size = 6 if self.is_seasonal else rows.shape[1] - 1
        super().__init__(rows[:, 0].copy(), k_states=size, initialization="diffuse")
        if self.is_seasonal:
            # Here its exact diffuse start never ends, so it gets a wide one, as it does by default.
            self.initialize_known(np.eye(size)[0] * rows[0, 0], WIDE * np.eye(size))
        transition = np.eye(size)
        if self.is_seasonal:
            transition[0, 1] = 1
            for nth in (1, 2):
                angle, block = 2 * np.pi * nth / WEEKS_A_YEAR, slice(2 * nth, 2 * nth + 2)
                cos, sin = np.cos(angle), np.sin(angle)
                transition[block, block] = [[cos, sin], [-sin, cos]]
        self["design"] = [[1, 0, 1, 0, 1, 0]] if self.is_seasonal else rows[:, 1:].T[None].copy()
        self["transition"], self["selection"] = transition, np.eye(size)

    def update(self, params: Array, *others: object, **keywords: object) -> None:
        variances = super().update(params, *others, **keywords) ** 2
        noise = np.diag(variances[[0, 1, 2, 2, 3, 3]] if self.is_seasonal else variances[:-1])
        if self.is_seasonal:
            # The rate's drift, integrated over the week.
            noise[:2, :2] += variances[1] * np.array([[1 / 3, 1 / 2], [1 / 2, 0]])
        self["state_cov"], self["obs_cov", 0, 0] = noise, variances[-1]


def main() -> None:
    warnings.simplefilter("ignore")
    job, model = sys.argv[1], Drifting(np.fromfile(sys.argv[2]).reshape(-1, int(sys.argv[3])))
    sds = np.array([DRIFT] * (4 if model.is_seasonal else model.k_states) + [NOISE_SD])
    model.update(sds)
    if job == "likelihood":
        seconds, value = fastest(model.ssm.loglike, repeats=10)
    elif job == "smooth":
        output = SMOOTHER_STATE | SMOOTHER_STATE_COV
        seconds, smoothed = fastest(lambda: model.ssm.smooth(smoother_output=output), repeats=5)
        value = smoothed.smoothed_state[0, model.nobs // 2]
    else:
        seconds, sds = fastest(lambda: model.fit(sds, disp=False, return_params=True), repeats=2)
        value = model.loglike(sds) + model.is_seasonal * model.k_states * np.log(WIDE) / 2
    answer(seconds=seconds, value=float(value))


if __name__ == "__main__":
    main()

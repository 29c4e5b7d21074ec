"""Times one EM iteration of pykalman on a regression whose coefficients drift.

The arguments are a file of rows, its number of columns, the drift and the noise's sd. A row is a
reading and its features. The value is a smoothed state before the iteration.
"""

import sys

import numpy as np
from pykalman import KalmanFilter
from timing import answer, fastest

rows = np.fromfile(sys.argv[1]).reshape(-1, int(sys.argv[2]))
drift, noise_sd = map(float, sys.argv[3:])
readings, identity = rows[:, :1], np.eye(rows.shape[1] - 1)
MODEL = {
    "transition_matrices": identity,
    "observation_matrices": rows[:, None, 1:],
    "transition_covariance": drift**2 * identity,
    "observation_covariance": [[noise_sd**2]],
    "initial_state_covariance": identity,
    "em_vars": ["transition_covariance", "observation_covariance"],
}
seconds, _ = fastest(lambda: KalmanFilter(**MODEL).em(readings, n_iter=1), repeats=2)
means, _ = KalmanFilter(**MODEL).smooth(readings)
answer(seconds=seconds, value=float(means[len(rows) // 2, 0]))

"""Bayesian inference for firmware, with the firmware's own bits in a notebook.

- To fit a log as the command does: `regress`, `estimate`, `track`, `changepoints`, `mixture`.
- To take one reading at a time as a device does: `Regression`, `Normal` and the other conjugate
  models, `Tracker`, `Kalman`, `Detector`, `MarkovFilter`, `Mixture`.
- To open a device's bytes: `inspect` for a report, `restore` for an estimator, `merge` to pool.
- To fit a function of your own: `least_squares`, `maximize`, `sample`, `diagnose`.
"""

from ._calls import MicrobayesWarning
from ._commands import changepoints, diagnose, estimate, inspect, merge, mixture, regress, track
from ._conjugate import Bernoulli, Categorical, Exponential, Multivariate, Normal, Poisson, Variance
from ._detector import Change, Detector
from ._functions import Peak, Samples, least_squares, maximize, sample
from ._kalman import Kalman
from ._markov import MarkovFilter, Mixture, Score
from ._native import Step, __version__
from ._online import Regression
from ._results import Diagnosis, Fit, MixtureFit, Plot
from ._snapshots import restore
from ._tables import Estimate, Estimates, Rows
from ._tracker import Coefficient, Correlated, Cycle, Level, Tracker, Trend

__all__ = [
    "Bernoulli",
    "Categorical",
    "Change",
    "Coefficient",
    "Correlated",
    "Cycle",
    "Detector",
    "Diagnosis",
    "Estimate",
    "Estimates",
    "Exponential",
    "Fit",
    "Kalman",
    "Level",
    "MarkovFilter",
    "MicrobayesWarning",
    "Mixture",
    "MixtureFit",
    "Multivariate",
    "Normal",
    "Peak",
    "Plot",
    "Poisson",
    "Regression",
    "Rows",
    "Samples",
    "Score",
    "Step",
    "Tracker",
    "Trend",
    "Variance",
    "__version__",
    "changepoints",
    "diagnose",
    "estimate",
    "inspect",
    "least_squares",
    "maximize",
    "merge",
    "mixture",
    "regress",
    "restore",
    "sample",
    "track",
]

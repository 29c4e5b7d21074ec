"""The types of the commands' keywords. Their defaults, checks and help are the command's own."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Literal, TypeAlias, TypedDict

from numpy.typing import ArrayLike

from ._snapshots import Saved

Precision: TypeAlias = Literal["f32", "f64"]
Column: TypeAlias = ArrayLike
"""The values of a column, or its name in the table that is the first argument."""
Range: TypeAlias = tuple[float | None, float | None]
Model: TypeAlias = Literal["normal", "bernoulli", "poisson", "exponential", "categorical"]


class Reading(TypedDict, total=False):
    missing: float | str | Sequence[float | str] | None
    time_origin: str | datetime | None
    skip_broken: bool


class Stream(Reading, total=False):
    exact: bool
    precision: Precision | Literal["int"] | None
    valid: Range | Mapping[str, Range] | None
    resume: Saved | None
    noise_sd: float | None


class Forgets(TypedDict, total=False):
    forget: float | Literal["auto"] | None
    prior: Saved | None


class Motion(TypedDict, total=False):
    drift: float | Sequence[float] | Literal["auto"] | None
    time: Column | None


class Cycles(TypedDict, total=False):
    period: float | None
    harmonics: int | None


class Basis(Cycles, total=False):
    x: str | Sequence[str] | None
    degree: int | None
    no_intercept: bool


class Predict(Reading, Basis, total=False):
    pass


class Regress(Stream, Forgets, Motion, Basis, total=False):
    prior_sd: float | None
    feature_noise: float | Sequence[float] | None
    gate: float | None
    tune: bool
    ard: bool


class Conjugate(Stream, Forgets, total=False):
    column: str | None
    model: Model | None
    trials: Column | None
    exposure: Column | None
    censored: Column | None
    about: float | None
    worth: float | None


class Estimate(Conjugate, total=False):
    categories: Sequence[object] | None


class Track(Stream, Motion, Cycles, total=False):
    column: str | None
    trend: bool
    time_constant: float | None


class Changepoints(Conjugate, total=False):
    x: Column | Sequence[str] | None
    mean_run: int | None
    odds: int | None
    delay: int | None
    glitch_every: int | None
    hypotheses: int | None


class Mixture(Reading, total=False):
    columns: str | Sequence[str] | None
    components: int | Literal["auto"]
    markov: bool
    covariance: Literal["full", "diagonal", "tied", "spherical"]
    weights: Column | None
    false_alarm: float
    map: bool
    seed: int
    restarts: int
    max_iterations: int
    precision: Precision


class Diagnose(TypedDict, total=False):
    mcse: float
    only: str | Sequence[str]
    exclude: str | Sequence[str]
    warmup: int

"""What the commands give."""

import json
from collections.abc import Mapping
from contextlib import suppress
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Unpack

import numpy as np
from numpy.typing import NDArray

from . import _flags, _native
from ._arrays import Data, Floats, as_array, is_pandas, is_table, named_columns
from ._calls import FIRST_LINE, Keywords, keywords, rewording, told, warn, worded
from ._log import Log
from ._snapshots import Savable
from ._tables import Estimate, Estimates, Rows

if TYPE_CHECKING:
    import pandas as pd

    from ._native import Outcome, _Draws


class Plot:
    """A figure, which a notebook shows. `svg` is its text."""

    def __init__(self, svg: str) -> None:
        self.svg = svg

    def save(self, path: str | PathLike[str]) -> None:
        """Writes it as an SVG file."""
        _native.write(path, self.svg.encode())

    def _repr_svg_(self) -> str:
        return self.svg

    def __repr__(self) -> str:
        return "<Plot: a notebook shows it, and save(path) writes it as SVG>"


class Call(NamedTuple):
    """A command with its own copy of the data, so that it can run again for a plot."""

    command: str
    keywords: Keywords
    table: _native.Table
    start: bytes | None
    labels: Any
    """The index of the data, if they came from pandas."""

    def run(self, wanted: str | None = None) -> "Outcome":
        with rewording():
            if self.command == "mixture":
                return _native.mixture(self.keywords, self.table, wanted == "plot")
            return _native.stream(self.command, self.keywords, self.table, self.start, wanted)


class Result:
    """The report of a command. `notes` says what was done for you, such as rows refused."""

    def __init__(self, outcome: "Outcome") -> None:
        self._json, self._text = outcome["json"], outcome["text"]
        self._fields: dict[str, Any] = json.loads(self._json)
        self.notes = [worded(note) for note in outcome["notes"]]

    def to_dict(self) -> dict[str, Any]:
        """The command's JSON. Its lines are those of a file with a header: row 0 is on line 2."""
        return dict(json.loads(self._json))

    def __repr__(self) -> str:
        return worded(self._text).rstrip()


class Model(Result, Savable):
    """A result that holds a model."""

    def __init__(self, outcome: "Outcome", call: Call | None) -> None:
        super().__init__(outcome)
        self._snapshot, self._call = outcome["snapshot"], call

    def _saved(self) -> bytes:
        if not self._snapshot:
            raise ValueError("firmware scores at most 32 columns, so this mixture has no snapshot")
        return self._snapshot

    def _made_by(self) -> Call:
        if self._call is None:
            raise ValueError("that takes the rows of the log, which a snapshot does not hold")
        return self._call

    def plot(self) -> Plot:
        """The command's figure. It runs the fit again."""
        return Plot(self._made_by().run("plot")["figure"] or "")

    def _apply(self, data: Data, inputs: list[str] | None, flags: dict[str, Any]) -> Rows:
        """Applies the model to the columns `inputs`, which a device's snapshot leaves open."""
        given = keywords("predict", {**flags, "x": None})
        if is_pandas(data, "Series") and any(it in data for it in inputs or ()):  # type: ignore[operator]
            data = dict(named_columns(data))
        if isinstance(data, Mapping):
            # One row may come by name, with a number for each column.
            data = {name: [it] if np.isscalar(it) else it for name, it in data.items()}
        log = Log(data, flags, self._saved())
        if flags.get("x") is not None or inputs is None:
            given.append(
                ("x", log.add_several(data if flags.get("x") is None else flags["x"], "X"))
            )
        elif is_table(data):
            log.add_several(inputs, "X")
        else:
            if not is_pandas(data, "Series", "Index"):
                data = np.atleast_1d(as_array(data, "X"))
                data = np.atleast_2d(data) if len(inputs) > 1 else data
            log.add_several(data, "X", inputs)
        with rewording():
            outcome = _native.forecast(self._saved(), given, log.table())
        is_whole = ~np.isnan(np.array(list(log.columns.values()), float)).any(axis=0)
        if lacking := np.isnan(outcome["arrays"][0][1][is_whole]).sum():
            warn(
                f"there is no forecast for {lacking} of the rows: each is outside a valid range, "
                "beyond what the float holds, or before the end of a filter's log"
            )
        return Rows(told(outcome)["arrays"], log.index)


class Fit(Model, Estimates):
    """An estimator after a log: what `regress`, `estimate`, `track` and `changepoints` give.

    `mean`, `sd`, `lower95` and `upper95` are arrays in the order of `names`, `fit[name]` is one
    `Estimate`, and `to_frame()` has them all. `covariance` is their matrix, or None for a detector,
    categories, vectors and integer sums. `to_dict()` has every other figure.

    It keeps a copy of the data for `plot`, `predictions` and `smoothed`. Its `snapshot()` has none.
    """

    def __init__(self, outcome: "Outcome", call: Call | None = None) -> None:
        Model.__init__(self, outcome, call)
        fields, covariance = self._fields, None
        with suppress(ValueError):
            estimator = _native.Estimator(self._snapshot, [])
            estimator.settle()
            covariance = estimator.covariance()
        found = next(fields[it] for it in ["coefficients", "states", "parameters"] if it in fields)
        rows = ((it["name"], [it[field] for field in Estimate._fields]) for it in found)
        Estimates.__init__(self, rows, covariance)
        self.rows: int = fields["rows"]
        """The rows that were learned."""
        self.noise_sd: float | None = fields.get("noise_sd")
        self.one_step: dict[str, Any] = fields["one_step"]
        """How the forecasts of each next row fared: `rmse`, `coverage95`, `verdict` and more."""
        self.changepoints: NDArray[np.int64] = np.array(fields.get("changepoints", []), np.int64)
        """The row, from 0, that starts each new segment."""
        self._steps = dict(outcome["arrays"])

    @property
    def errors(self) -> Floats:
        """Each reading less its forecast from the rows before it; NaN where there was none."""
        self._made_by()
        return self._steps["error"]

    @property
    def refused(self) -> NDArray[np.bool_]:
        """Whether each row was taken for a glitch, or was outside a valid range."""
        self._made_by()
        refused: NDArray[np.bool_] = self._steps["refused"] == 1
        # A glitch among the first rows is learned and then taken back: only its line tells of it.
        earlier = sum(self._fields[it] for it in ["rows", "skipped", "refused"]) - len(refused)
        rows = np.array(self._fields["refused_lines"], int) - FIRST_LINE - earlier
        refused[rows[(rows >= 0) & (rows < len(refused))]] = True
        return refused

    def predict(self, X: Data = 1, **flags: Unpack[_flags.Predict]) -> Rows:
        """The `mean`, `sd`, `lower95` and `upper95` of a reading at each row of `X`.

        `X` has the model's inputs: by name in a table, or else in order, with any time last. For a
        model with no inputs it is a number of rows. A filter forecasts from the end of its log. The
        keywords say what a device's snapshot leaves open, as for `microbayes predict`.
        """
        reading, inputs = self._fields.get("y") or self._fields.get("column"), None
        if reading is not None:
            with rewording():
                inputs = list(dict.fromkeys(_native.columns_of(self._snapshot)))
        if inputs == [reading]:
            X = np.zeros(X if isinstance(X, int | np.integer) else len(as_array(X, "X")))
        return self._apply(X, inputs, dict(flags))

    def predictions(self) -> Rows:
        """Each row's forecast from the rows before it, with its error. It runs the fit again."""
        call = self._made_by()
        rows = Rows(call.run("predictions")["arrays"], call.labels)
        rows["refused"] = self.refused
        return rows

    def smoothed(self) -> Rows:
        """Each row's states and their `_sd`, given the whole log. It runs the fit again."""
        call = self._made_by()
        if "drift" not in self._fields:
            raise ValueError("only states that move can be smoothed: use track(), or drift='auto'")
        return Rows(call.run("smooth")["arrays"], call.labels)

    def constants(self, language: Literal["rust", "c"] = "rust") -> str:
        """The prior and the settings as source, for a device that is to learn as this fit did.

        For one that is to start from what the fit learned, use `export`.
        """
        if language not in ("rust", "c"):
            raise ValueError(f"language must be 'rust' or 'c', not {language!r}")
        if (source := self._fields[f"prior_{language}"]) is None:
            raise ValueError(
                f"this fit has no prior to write in {language}: export() what it learned"
            )
        return str(source)


class MixtureFit(Model):
    """A machine's states: their `weights`, `means` and `covariances` in the columns `names`.

    A reading is an anomaly if its log density is below `threshold`. A hidden Markov model also has
    `transitions`, and the `states` of its log: `filtered`, `path` and `probability`.
    """

    def __init__(self, outcome: "Outcome", call: Call | None = None) -> None:
        super().__init__(outcome, call)
        fields = self._fields
        self.names: list[str] = fields["columns"]
        self.weights: Floats = np.array(fields["weights"])
        self.means: Floats = np.array(fields["means"])
        self.covariances: Floats = np.array(fields["covariances"])
        self.threshold: float = fields["threshold"]
        is_markov = "transitions" in fields
        self.transitions: Floats | None = np.array(fields["transitions"]) if is_markov else None
        self.states: Rows | None = None
        if call is not None and is_markov:
            self.states = Rows(outcome["arrays"], call.labels)
            self.states.update({it: self.states[it].astype(int) for it in ["filtered", "path"]})

    def predict(self, X: Data, **flags: Unpack[_flags.Predict]) -> Rows:
        """Each row's `component`, its `probability`, the `ln_density`, and if it is `anomalous`.

        A row that lacks a value has the component -1.
        """
        is_a_devices = self._fields["rows"] is None
        rows = self._apply(X, None if is_a_devices else self.names, dict(flags))
        rows["component"] = np.nan_to_num(rows["component"], nan=-1).astype(int)
        rows["anomalous"] = rows["anomalous"] == 1
        return rows


class Diagnosis(Result):
    """Whether a sampler's draws can be `trusted`, with the `warnings` that say why not."""

    def __init__(self, given: Keywords, draws: "_Draws") -> None:
        self._given, self._draws = given, draws
        super().__init__(told(self._run()))
        self.warnings: list[str] = self._fields["warnings"]
        self.trusted = not self.warnings
        parameters = self._fields["parameters"]
        self.names: list[str] = [it["name"] for it in parameters]
        figures = [key for key in parameters[0] if key not in ("name", "concerns")]
        arrays = ((key, np.array([it[key] for it in parameters], float)) for key in figures)
        self.summary = Rows(arrays, self.names)
        """Each parameter's `mean`, `sd`, `q5`, `q50`, `q95`, `rhat`, `ess_bulk` and more."""

    def _run(self, *outputs: str) -> "Outcome":
        with rewording():
            return _native.diagnose(self._given + [(it, ["-"]) for it in outputs], self._draws)

    def to_frame(self) -> "pd.DataFrame":
        """The summary, with a row for each parameter."""
        return self.summary.to_frame()

    def plot(self) -> Plot:
        """The trace, density, ranks and autocorrelation of the parameter that mixed worst."""
        return Plot(self._run("plot")["figure"] or "")

    def report(self, path: str | PathLike[str]) -> None:
        """Writes the verdict, the table and plots as one page of HTML."""
        _native.write(path, (self._run("report")["figure"] or "").encode())

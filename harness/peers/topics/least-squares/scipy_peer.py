"""Runs scipy's nonlinear least squares on NIST's problems, or times it on a cooling curve."""

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy import exp
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import curve_fit, least_squares
from timing import answer, fastest

Array = NDArray[np.float64]
Curve = Callable[[Array, Array], ArrayLike]

# Each takes the parameters and the columns of inputs.
CURVES: dict[str, Curve] = {
    "Bennett5": lambda b, x: b[0] * (b[1] + x[0]) ** (-1 / b[2]),
    "BoxBOD": lambda b, x: b[0] * (1 - exp(-b[1] * x[0])),
    "Chwirut2": lambda b, x: exp(-b[0] * x[0]) / (b[1] + b[2] * x[0]),
    "DanWood": lambda b, x: b[0] * x[0] ** b[1],
    "Gauss1": lambda b, x: (
        b[0] * exp(-b[1] * x[0])
        + sum(b[i] * exp(-(((x[0] - b[i + 1]) / b[i + 2]) ** 2)) for i in (2, 5))
    ),
    "Kirby2": lambda b, x: np.polyval(b[2::-1], x[0]) / np.polyval([b[4], b[3], 1], x[0]),
    "Lanczos3": lambda b, x: sum(b[i] * exp(-b[i + 1] * x[0]) for i in (0, 2, 4)),
    "MGH09": lambda b, x: b[0] * x[0] * (x[0] + b[1]) / (x[0] * (x[0] + b[2]) + b[3]),
    "MGH17": lambda b, x: b[0] + b[1] * exp(-b[3] * x[0]) + b[2] * exp(-b[4] * x[0]),
    "Misra1a": lambda b, x: b[0] * (1 - exp(-b[1] * x[0])),
    "Nelson": lambda b, x: b[0] - b[1] * x[0] * exp(-b[2] * x[1]),
    "Rat43": lambda b, x: b[0] / (1 + exp(b[1] - b[2] * x[0])) ** (1 / b[3]),
    "Roszman1": lambda b, x: b[0] - b[1] * x[0] - np.arctan(b[2] / (x[0] - b[3])) / np.pi,
}
TIGHT = {"ftol": 1e-15, "xtol": 1e-15, "gtol": 1e-15, "max_nfev": 10_000}


def passes(path: Path, start: int, solved: float, options: dict[str, float]) -> float:
    """The calls of the residuals from one of the two starts, or infinity if it is not solved."""
    lines = path.read_text().splitlines()
    # Each parameter's row has two starts, the certified value and its sd.
    table = np.array([line.split()[2:] for line in lines[40:60] if " = " in line], dtype=float)
    columns, calls = np.loadtxt(lines[60:]).T, 0
    readings = np.log(columns[0]) if path.stem == "Nelson" else columns[0]

    def residuals(parameters: Array) -> Array:
        nonlocal calls
        calls += 1
        return np.asarray(readings - CURVES[path.stem](parameters, columns[1:]))

    with np.errstate(all="ignore"):
        found = least_squares(residuals, table[:, start], **options).x
    return calls if (abs(found - table[:, 2]) < solved * table[:, 3]).all() else np.inf


def cooling(time: Array, level: float, rise: float, tau: float) -> Array:
    return level + rise * exp(-time / tau)


def main() -> None:
    job, first, second = sys.argv[1:]
    if job == "cooling":
        (time, readings), start = np.fromfile(first).reshape(-1, 2).T.copy(), np.fromfile(second)
        seconds, (found, _) = fastest(lambda: curve_fit(cooling, time, readings, start), 20)
        answer(seconds=seconds, tau=found[2])
        return
    options = TIGHT if job == "nist-tight" else {}
    paths = [Path(first, f"{name}.dat") for name in CURVES]
    runs = sorted(passes(path, i, float(second), options) for path in paths for i in (0, 1))
    answer(passes=runs[len(runs) // 2], solved=int(np.isfinite(runs).sum()))


if __name__ == "__main__":
    main()

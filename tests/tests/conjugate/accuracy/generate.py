"""Writes reference.csv: the special functions at 50 digits, by mpmath.

Every argument is an exact `f32`, so one row serves both widths. Tails are integrals of the density,
which share no algorithm with the library. Run: python3 generate.py
"""

from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path

import mpmath as mp
import numpy as np
from scipy import stats

mp.mp.dps = 50

Row = tuple[str, float, float, float, mp.mpf, mp.mpf]
Function = Callable[[mp.mpf], mp.mpf]

SHAPES = [0.001, 0.1, 0.5, 1, 2.5, 9, 30, 55, 1000, 1e6, 1e9]
TAILS = [1e-30, 1e-6, 0.001, 0.025, 0.2, 0.45]


def single(value: float) -> float:
    """The nearest f32."""
    with np.errstate(over="ignore"):
        return float(np.float32(value))


def tail(ln_density: Function, start: mp.mpf, side: int) -> mp.mpf:
    """The integral of a log-concave density from `start` to infinity on one side."""
    top = ln_density(start)
    sharpness = abs(mp.diff(ln_density, start)) + mp.sqrt(abs(mp.diff(ln_density, start, 2)))
    step, ends = min(1 / sharpness, mp.mpf(1)), [mp.mpf(0)]
    while ln_density(start + side * ends[-1]) > top - 50:
        # Short steps where the density is about to turn down.
        bend = abs(mp.diff(ln_density, start + side * ends[-1], 2))
        step = min(2 * step, max(-mp.log(bend + 1e-30) / 2, 1))
        ends.append(ends[-1] + step)
    with mp.workdps(36):
        area = mp.quad(
            lambda u: mp.exp(ln_density(start + side * u) - top),
            ends,
            method="gauss-legendre",
            maxdegree=4,
        )
    return area * mp.exp(top)


def tail_row(
    name: str, a: float, b: float, x: float, side: int, ln_density: Function, position: mp.mpf
) -> Row:
    """A tail (negated if it is the upper), and the density over the log or log-odds scale."""
    return name, a, b, x, -side * tail(ln_density, position, side), mp.exp(ln_density(position))


def gamma_density(a: float) -> Function:
    constant = mp.loggamma(a)
    return lambda u: a * u - mp.exp(u) - constant


def gamma_rows() -> Iterator[Row]:
    for a, probability, side in product(map(single, SHAPES), TAILS, [-1, 1]):
        x = single(stats.gamma.ppf(probability, a) if side < 0 else stats.gamma.isf(probability, a))
        if x > 1e-35:
            yield tail_row("gamma", a, 0, x, side, gamma_density(a), mp.log(x))


def beta_density(a: float, b: float) -> Function:
    total = mp.mpf(a) + b
    constant = mp.loggamma(total) - mp.loggamma(a) - mp.loggamma(b)
    return lambda u: a * u - total * mp.log1p(mp.exp(u)) + constant


def beta_rows() -> Iterator[Row]:
    shapes = [single(shape) for shape in [0.001, 0.5, 3, 55, 1e4, 1e9]]
    for a, b, probability, side in product(shapes, shapes, [1e-30, 0.001, 0.025, 0.4], [-1, 1]):
        inverse = stats.beta.ppf if side < 0 else stats.beta.isf
        x = single(inverse(probability, a, b))
        if 1e-35 < x <= 0.5:
            odds = mp.mpf(x) / (1 - mp.mpf(x))
            yield tail_row("beta", a, b, x, side, beta_density(a, b), mp.log(odds))


def student_rows() -> Iterator[Row]:
    dofs = [0.1, 1, 2, 3.5, 8, 19, 33, 100, 700, 2500, 1e5, 1e9]
    for dof, probability in product(map(single, dofs), TAILS):
        t = single(stats.t.isf(probability, dof))
        if t < 1e35:
            density, position = beta_density(0.5, dof / 2), mp.log(mp.mpf(t) ** 2 / dof)
            height = mp.exp(density(position))
            yield "student", dof, 0, -t, tail(density, position, 1) / 2, height
            yield "student_ln_density", dof, 0, t, mp.log(height / t), mp.mpf(0)


def normal_rows() -> Iterator[Row]:
    for probability in [1e-36, 1e-20, 1e-12, 1e-10, 1e-4, 0.01, 0.07, 0.08, 0.3, *TAILS]:
        z = single(stats.norm.ppf(probability))
        yield "normal", 0, 0, z, mp.ncdf(z), -z * mp.npdf(z)


def log_gamma_rows() -> Iterator[Row]:
    zero = mp.mpf(0)
    for a in map(single, [*SHAPES, 4, 11, 2**24, 1e15]):
        yield "digamma", a, 0, 0, mp.digamma(a), zero
        for b in map(single, [1e-6, 0.5, 7, 1e7]):
            ratio = mp.loggamma(mp.mpf(a) + b) - mp.loggamma(a)
            yield "ln_gamma_ratio", a, b, 0, ratio, zero
    for count, factor in product([0, 1, 3, 9, 70, 1e4, 2**24], [1e-3, 0.6, 1, 1.001, 2]):
        mean = single(max(count, 0.5) * factor)
        exact = count * mp.log(mean) - mean - mp.loggamma(count + 1)
        yield "poisson_ln_probability", count, 0, mean, exact, zero


def main() -> None:
    lines = ["function,a,b,x,value,slope"]
    for rows in [normal_rows, student_rows, gamma_rows, beta_rows, log_gamma_rows]:
        for name, a, b, x, value, slope in rows():
            arguments = [str(np.float32(argument)) for argument in (a, b, x)]
            lines.append(",".join([name, *arguments, repr(float(value)), f"{float(slope):.3g}"]))
    Path(__file__).with_name("reference.csv").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()

"""Writes batch_reference.json: regression posteriors from the batch formulas, at 60 digits.

The evidence is the density of all readings at once, under their joint covariance, so it shares no
step with the recursion that it tests. Needs mpmath.
"""

import json
import random
from pathlib import Path

import mpmath as mp

mp.mp.dps = 60
ROWS, FEATURES = 24, 3
MEAN = [0.5, -1.0, 2.0]
COVARIANCE = [[4.0, 1.5, -0.5], [1.5, 2.0, 0.25], [-0.5, 0.25, 1.0]]
QUERY = [1.0, 0.75, -2.5]


def floats(values: mp.matrix) -> list[float]:
    return [float(value) for value in values]


def case(rows: list[list[float]], guess: float, worth: float | None) -> dict[str, object]:
    """The answer under N(MEAN, COVARIANCE); the noise is known if `worth` is None."""
    x = mp.matrix([row[:FEATURES] for row in rows])
    y = mp.matrix([row[FEATURES] for row in rows])
    weights = mp.diag([row[FEATURES + 1] for row in rows])
    prior_mean, unit_prior = mp.matrix(MEAN), mp.matrix(COVARIANCE) / mp.mpf(guess) ** 2
    unit = (unit_prior**-1 + x.T * weights * x) ** -1
    mean = unit * (unit_prior**-1 * prior_mean + x.T * weights * y)
    joint = weights**-1 + x * unit_prior * x.T
    misfit = y - x * prior_mean
    distance = (misfit.T * joint**-1 * misfit)[0]
    variance = spread = mp.mpf(guess) ** 2
    evidence = -mp.log(mp.det(joint * variance)) / 2
    if worth is None:
        evidence -= ROWS * mp.log(2 * mp.pi) / 2 + distance / variance / 2
    else:
        dof = mp.mpf(worth) + ROWS
        evidence += mp.loggamma(dof / 2) - mp.loggamma(mp.mpf(worth) / 2)
        evidence -= ROWS * mp.log(worth * mp.pi) / 2
        evidence -= dof / 2 * mp.log(1 + distance / variance / worth)
        variance = (worth * variance + distance) / dof
        spread = variance * dof / (dof - 2)
    query = mp.matrix(QUERY)
    return {
        "noise_sd": guess,
        "worth": worth,
        "mean": floats(mean),
        "covariance": floats(unit * spread),
        "ln_evidence": float(evidence),
        "location": float((query.T * mean)[0]),
        "scale": float(mp.sqrt(variance * (1 + (query.T * unit * query)[0]))),
    }


def main() -> None:
    generator = random.Random(1)
    rows = []
    for _ in range(ROWS):
        a, b = round(generator.gauss(3, 1), 2), round(generator.gauss(0, 2), 2)
        reading = round(1 - 2 * a + 0.5 * b + generator.gauss(0, 0.5), 2)
        rows.append([1.0, a, b, reading, generator.choice([0.25, 1.0, 4.0])])
    reference = {
        "prior_mean": MEAN,
        "prior_covariance": COVARIANCE,
        "query": QUERY,
        "rows": rows,
        "cases": [case(rows, 0.5, None), case(rows, 0.75, 3.0)],
    }
    Path(__file__).with_suffix(".json").write_text(json.dumps(reference) + "\n")


if __name__ == "__main__":
    main()

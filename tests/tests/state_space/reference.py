"""Writes reference.json: batch Gaussian posteriors of state-space models, at 160 digits.

Nothing here is recursive. Each model is a stochastic differential equation, integrated by a matrix
exponential (Van Loan 1978). All states and readings then form one normal distribution, which is
conditioned on the readings at once. A flat state has a variance of 10^50.

Run with: python reference.py > reference.json (needs mpmath).
"""

import json
import random
from typing import Any

import mpmath as mp  # type: ignore[import-untyped]

mp.mp.dps = 160
FLAT = mp.mpf(10) ** 50
ROWS = 24
NOISE_SD = 0.3

Part = tuple[str, float, float]
Matrix = Any


def equation(parts: list[Part]) -> tuple[Matrix, Matrix, list[Any]]:
    """A and W of dx = A x dt + noise of covariance W dt, and each state's variance at the start."""
    size = sum(2 if kind in ("trend", "cycle") else 1 for kind, _, _ in parts)
    rates, noise, start, at = mp.zeros(size), mp.zeros(size), [FLAT] * size, 0
    for kind, first, second in parts:
        a, b = mp.mpf(first), mp.mpf(second)
        if kind == "trend":
            rates[at, at + 1], noise[at, at], noise[at + 1, at + 1] = 1, a**2, b**2
        elif kind == "cycle":
            rates[at, at + 1], rates[at + 1, at] = 2 * mp.pi / a, -2 * mp.pi / a
            noise[at, at] = noise[at + 1, at + 1] = b**2
        elif kind == "correlated":
            rates[at, at], noise[at, at], start[at] = -1 / b, 2 * a**2 / b, a**2
        else:
            noise[at, at] = b**2
        at += 2 if kind in ("trend", "cycle") else 1
    return rates, noise, start


def step(rates: Matrix, noise: Matrix, elapsed: float) -> tuple[Matrix, Matrix]:
    """F and Q over this time."""
    n = rates.rows
    block = mp.zeros(2 * n)
    block[:n, :n], block[:n, n:], block[n:, n:] = -rates, noise, rates.T
    whole = mp.expm(block * elapsed)
    return whole[n:, n:].T, whole[n:, n:].T * whole[:n, n:]


def observation(parts: list[Part], features: list[float]) -> Matrix:
    """The column h of a reading h'x."""
    rest, entries = iter(features), []
    for kind, centre, _ in parts:
        entries.append(mp.mpf(next(rest)) - centre if kind == "coefficient" else 1)
        entries += [0] * (kind in ("trend", "cycle"))
    return mp.matrix(entries)


def case(name: str, parts: list[Part], start_sd: float | None, offset: float) -> dict[str, Any]:
    """Random rows, with gaps and uneven steps, and what they say of the states."""
    rng = random.Random(name)
    rates, noise, start = equation(parts)
    variance = mp.diag(start if start_sd is None else [mp.mpf(start_sd) ** 2] * len(start))
    flat = 0 if start_sd else start.count(FLAT)
    rows: list[dict[str, Any]] = []
    # between[t][s] is the covariance of the states at row t with those at row s, for s up to t.
    between: list[list[Matrix]] = []
    for t in range(ROWS):
        elapsed = {5: 0.0, 15: 9.25}.get(t, round(rng.uniform(0.2, 2), 2))
        features = [round(rng.gauss(c, 2), 2) for kind, c, _ in parts if kind == "coefficient"]
        reading = None if t in (1, 10, 11, 12, ROWS - 1) else round(rng.gauss(offset + t / 4, 1), 2)
        rows.append({"elapsed": elapsed, "features": features, "reading": reading})
        f, q = step(rates, noise, elapsed)
        variance = f * variance * f.T + q
        between.append([f * earlier for earlier in (between[-1] if t else [])] + [variance])
    columns = [observation(parts, row["features"]) for row in rows]

    def with_reading(t: int, s: int) -> Matrix:
        return (between[t][s] if s <= t else between[s][t].T) * columns[s]

    def given(last: int, at: list[int]) -> dict[str, Any]:
        seen = [s for s in range(last + 1) if rows[s]["reading"] is not None]
        y = mp.matrix([rows[s]["reading"] for s in seen])
        joint = mp.matrix([[(columns[t].T * with_reading(t, s))[0] for s in seen] for t in seen])
        joint += mp.mpf(NOISE_SD) ** 2 * mp.eye(len(seen))
        inverse, states = joint**-1, []
        for t in at:
            cross = mp.matrix([list(with_reading(t, s)) for s in seen]).T
            left = between[t][t] - cross * inverse * cross.T
            sd = [float(mp.sqrt(left[i, i])) for i in range(left.rows)]
            states.append({"row": t, "mean": [float(x) for x in cross * inverse * y], "sd": sd})
        volume = mp.log(mp.det(2 * mp.pi * joint)) - flat * mp.log(FLAT)
        return {"states": states, "ln_evidence": float(-(volume + (y.T * inverse * y)[0]) / 2)}

    return {
        "name": name,
        "parts": parts,
        "noise_sd": NOISE_SD,
        "start_sd": start_sd,
        "rows": rows,
        "filtered": [given(t, [t]) for t in (11, 15, ROWS - 1)],
        "smoothed": given(ROWS - 1, [0, 1, 2, 5, 11, 15, ROWS - 2, ROWS - 1]),
    }


def main() -> None:
    """Prints every case."""
    seasons: list[Part] = [("trend", 0.1, 0.02), ("cycle", 12, 0.05), ("cycle", 6, 0)]
    slopes: list[Part] = [("coefficient", 0, 0.03), ("coefficient", 1000, 0)]
    every: list[Part] = [("correlated", 0.5, 3), *slopes, ("cycle", 7.3, 0.1), ("trend", 0, 0.05)]
    cases = [
        case("level", [("level", 0, 0.2)], None, 101325),
        case("straight line", [("trend", 0, 0)], None, 0),
        case("seasons", seasons, None, 400),
        case("seasons from a vague start", seasons, 1e7, 400),
        case("regression", [("level", 0, 0.1), *slopes], None, 0),
        case("every part", every, None, 20),
        case("every part from a guess", every, 2, 0),
    ]
    print(json.dumps(cases, separators=(",", ":")))


if __name__ == "__main__":
    main()

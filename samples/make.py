"""Writes the simulated logs that the manual's examples read. README.md gives the truth of each."""

import math
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from itertools import islice
from pathlib import Path
from random import Random

Log = Callable[[Random], Iterator[str]]


def filtered(rng: Random, sd: float, memory: float) -> Iterator[float]:
    """Noise behind a low-pass filter: each value keeps `memory` of the one before."""
    value = rng.gauss(0, sd)
    while True:
        yield value
        value = memory * value + rng.gauss(0, sd * math.sqrt(1 - memory**2))


def probe(rng: Random) -> Iterator[str]:
    yield "10:15:00.112 -> probe firmware 1.4, ADC ready"
    clock = datetime.fromisoformat("2026-01-01T10:15:00.250")
    for second, error in enumerate(islice(filtered(rng, 0.2, 0.8), 600)):
        degrees = 35 - 15 * math.cos(2 * math.pi * second / 300)
        raw = round((degrees + 40) / 0.05 + rng.gauss(0, 0.7))
        reference = 655.35 if second in (137, 402, 403) else degrees + error
        time = (clock + timedelta(seconds=second)).strftime("%H:%M:%S.%f")[:-3]
        yield f"{time} -> raw:{raw},temp:{reference:.2f}"


def gyro(rng: Random) -> Iterator[str]:
    yield "rate"
    for error in islice(filtered(rng, 0.15, 0.7), 1000):
        yield f"{round((0.42 + error) * 32) / 32}"


def radio(rng: Random) -> Iterator[str]:
    yield "sent,lost"
    for _ in range(300):
        yield f"50,{sum(rng.random() < 0.02 for _ in range(50))}"


def scale(rng: Random) -> Iterator[str]:
    yield "counts,celsius,grams"
    for row in range(1000):
        counts, celsius = rng.randrange(400, 4000), round(22 + 6 * math.sin(row / 23), 1)
        gain = 0.25 + 0.002 * row / 1000
        grams = -90 + gain * counts - 0.4 * celsius + rng.gauss(0, 0.5)
        yield f"{counts},{celsius},{grams:.2f}"


def tank(rng: Random) -> Iterator[str]:
    yield "minute,depth"
    depth, rate = 180.0, -0.1
    for minute in range(800):
        rate += rng.gauss(0, 0.005)
        depth += rate
        if not 420 <= minute < 480:
            yield f"{minute},{0.0 if minute in (200, 610) else depth + rng.gauss(0, 1.5):.1f}"


def pipe(rng: Random) -> Iterator[str]:
    yield "kpa"
    for row, error in enumerate(islice(filtered(rng, 0.4, 0.5), 800)):
        yield f"{(310 if row < 250 else 314) - 0.04 * max(row - 550, 0) + error:.1f}"


def pump(rng: Random) -> Iterator[str]:
    yield "current,vibration"
    states = [(0.8, 0.10, 0.5, 0.12), (3.0, 0.25, 1.6, 0.30), (3.9, 0.30, 2.6, 0.45)]
    state = 0
    for _ in range(1200):
        if rng.random() < 1 / 50:
            state = (state + rng.choice([1, 2])) % 3
        current, current_sd, vibration, vibration_sd = states[state]
        yield f"{rng.gauss(current, current_sd):.2f},{rng.gauss(vibration, vibration_sd):.2f}"


def unit(volts: float) -> Log:
    def log(rng: Random) -> Iterator[str]:
        yield "volts"
        for _ in range(200):
            yield f"{rng.gauss(volts, 0.002):.4f}"

    return log


LOGS: dict[str, Log] = {
    "probe.txt": probe,
    "gyro.csv": gyro,
    "radio.csv": radio,
    "scale.csv": scale,
    "tank.csv": tank,
    "pipe.csv": pipe,
    "pump.csv": pump,
    "monday.csv": unit(1.225),
    "tuesday.csv": unit(1.225),
    "other-unit.csv": unit(1.225),
}

if __name__ == "__main__":
    for name, log in LOGS.items():
        text = "".join(f"{line}\n" for line in log(Random(name)))
        Path(__file__).with_name(name).write_text(text, newline="\n")

"""What the Python peers share: they are timed as the Rust side is, and answer in JSON."""

import json
import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def fastest(work: Callable[[], T], repeats: int = 3) -> tuple[float, T]:
    """The CPU seconds of the fastest of several calls, and what the last one returned."""
    seconds = float("inf")
    for _ in range(repeats):
        start = time.process_time()
        result = work()
        seconds = min(seconds, time.process_time() - start)
    return seconds, result


def answer(**values: object) -> None:
    """Hands named values to the Rust side. It must be the last thing that a script prints."""
    print(json.dumps(values))

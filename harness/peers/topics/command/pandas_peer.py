"""Times pandas, with scikit-learn where needed, from a CSV file to one figure of the answer."""

import sys
import time
from collections.abc import Callable

import pandas as pd
from sklearn.linear_model import BayesianRidge
from sklearn.mixture import GaussianMixture
from threadpoolctl import threadpool_limits
from timing import answer


def first_slope(path: str) -> float:
    table = pd.read_csv(path).to_numpy()
    return float(BayesianRidge().fit(table[:, :-1], table[:, -1]).coef_[0])


def sd(path: str) -> float:
    return float(pd.read_csv(path, usecols=["volts"])["volts"].std())


def share_idle(path: str) -> float:
    states = pd.read_csv(path, usecols=["state"], dtype="category")["state"]
    return float(states.value_counts(normalize=True)["idle"])


def ln_likelihood(path: str) -> float:
    table = pd.read_csv(path).to_numpy()
    return float(GaussianMixture(5, random_state=0).fit(table).lower_bound_) * len(table)


def main() -> None:
    jobs: list[Callable[[str], float]] = [first_slope, sd, share_idle, ln_likelihood]
    job = next(job for job in jobs if job.__name__ == sys.argv[1])
    path, threads, repeats = sys.argv[2], int(sys.argv[3]), int(sys.argv[4])
    runs: list[tuple[float, float]] = []
    # More threads can also be slower, so the peer gets the better of the two.
    for limit in {1, threads}:
        with threadpool_limits(limit):
            for _ in range(repeats):
                start = time.perf_counter()
                figure = job(path)
                runs.append((time.perf_counter() - start, figure))
    seconds, figure = min(runs)
    answer(seconds=seconds, figure=figure)


if __name__ == "__main__":
    main()

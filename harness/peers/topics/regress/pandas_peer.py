"""Times pandas and scikit-learn's BayesianRidge from a CSV file to the fit, by the clock."""

import sys
import timeit

import pandas as pd
from sklearn.linear_model import BayesianRidge
from threadpoolctl import threadpool_limits
from timing import answer


def first_slope(path: str) -> float:
    table = pd.read_csv(path).to_numpy()
    return float(BayesianRidge().fit(table[:, :-1], table[:, -1]).coef_[0])


def main() -> None:
    path, threads, repeats = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
    seconds: list[float] = []
    # More threads can also be slower, so the peer gets the better of the two.
    for limit in {1, threads}:
        with threadpool_limits(limit):
            seconds += timeit.repeat(lambda: first_slope(path), number=1, repeat=repeats)
    answer(seconds=min(seconds), first_slope=first_slope(path))


if __name__ == "__main__":
    main()

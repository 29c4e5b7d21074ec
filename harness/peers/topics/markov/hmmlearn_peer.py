"""Times one iteration of hmmlearn's Gaussian model, with scaling, its faster implementation."""

import sys

import numpy as np
from hmmlearn.hmm import GaussianHMM
from timing import answer, fastest


def main() -> None:
    columns, states, iterations = map(int, sys.argv[2:])
    rows = np.fromfile(sys.argv[1]).reshape(-1, columns)

    def fit(count: int) -> GaussianHMM:
        model = GaussianHMM(
            states,
            "full",
            covars_prior=0,
            n_iter=count,
            tol=-np.inf,
            init_params="",
            implementation="scaling",
        )
        model.startprob_ = np.full(states, 1 / states)
        model.transmat_ = np.full((states, states), 1 / states)
        model.means_ = rows[:states].copy()
        model.covars_ = np.tile(np.eye(columns), (states, 1, 1))
        return model.fit(rows)

    seconds, model = fastest(lambda: fit(iterations), repeats=2)
    first = fastest(lambda: fit(1), repeats=2)[0]
    answer(seconds=(seconds - first) / (iterations - 1), ln_likelihood=model.score(rows))


if __name__ == "__main__":
    main()

"""Writes markov_reference.json: a simulated log, and hmmlearn's iterations on it."""

import json
from pathlib import Path

import numpy as np
from hmmlearn.hmm import GaussianHMM

ITERATIONS = 8
TRANSITIONS = np.array([[0.9, 0.07, 0.03], [0.1, 0.8, 0.1], [0.02, 0.18, 0.8]])
MEANS = np.array([[0.0, 50.0], [2.0, 60.0], [-1.0, 75.0]])


def main() -> None:
    rng = np.random.default_rng(1)
    states = [0]
    while len(states) < 300:
        states.append(int(rng.choice(3, p=TRANSITIONS[states[-1]])))
    rows = np.round(MEANS[states] + rng.normal(size=(300, 2)) @ [[1.0, 3.0], [0.0, 8.0]], 3)

    start = np.diag([2.0, 90.0])
    fits = {}
    for shape, covariances in [("full", [start] * 3), ("diag", [start.diagonal()] * 3)]:
        model = GaussianHMM(
            3, shape, covars_prior=0, n_iter=ITERATIONS, tol=-np.inf, init_params=""
        )
        model.startprob_, model.transmat_ = np.full(3, 1 / 3), 0.1 + 0.7 * np.eye(3)
        model.means_, model.covars_ = MEANS + 1, np.array(covariances)
        model.fit(rows)
        fits[shape] = {
            "ln_likelihoods": [*model.monitor_.history, model.score(rows)],
            "transitions": model.transmat_.tolist(),
            "path": model.predict(rows).tolist(),
        }
    reference = {"rows": rows.tolist(), "means": (MEANS + 1).tolist(), "fits": fits}
    text = json.dumps(reference, separators=(",", ":"))
    Path(__file__).with_suffix(".json").write_text(text + "\n")


if __name__ == "__main__":
    main()

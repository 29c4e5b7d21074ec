"""Writes reference.json: simulated logs, and what scikit-learn makes of them."""

import json
import warnings
from pathlib import Path

import numpy as np
import sklearn
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import BayesianRidge
from sklearn.mixture import BayesianGaussianMixture, GaussianMixture

Array = NDArray[np.float64]
SHAPES = ["full", "diag", "tied", "spherical"]


def simulate(seed: int, means: Array, counts: list[int], stir: float) -> Array:
    """Gaussian clusters whose Cholesky factors are the identity plus noise of sd `stir`."""
    rng = np.random.default_rng(seed)
    size = means.shape[1]
    clusters = [
        mean
        + rng.normal(size=(count, size)) @ (np.eye(size) + stir * rng.normal(size=(size, size)))
        for mean, count in zip(means, counts, strict=True)
    ]
    return np.round(rng.permutation(np.vstack(clusters)), 3)


def simulated() -> dict[str, tuple[Array, int]]:
    line = np.array([[0.0, 0, 0], [9, 0, 0], [18, 0, 0], [27, 0, 0]])
    grid = np.array([[6.0 * x, 6.0 * y] for x in range(3) for y in range(3)])
    overlap = np.array([[0.0, 0, 0], [3, 1, -1], [-1, 4, 2]])
    return {
        "overlapping": (np.round(simulate(1, overlap, [70, 50, 37], 0.4) * [1, 10, 3] + 50, 3), 3),
        "one_telling_column": (simulate(2, line, [40] * 4, 0.0), 4),
        "grid": (simulate(3, grid, [25] * 9, 0.2), 9),
        "rare_state": (simulate(4, np.array([[0.0, 0], [5, 5], [-9, 12]]), [150, 60, 10], 0.3), 3),
    }


def iterations(rows: Array, shape: str) -> list[float]:
    """The log likelihood after each step, from the first three rows with variances of 40."""
    precision = np.eye(3) / 40
    precisions = {
        "full": np.array([precision] * 3),
        "diag": np.full((3, 3), 1 / 40),
        "tied": precision,
        "spherical": np.full(3, 1 / 40),
    }
    fit = GaussianMixture(
        3,
        covariance_type=shape,
        reg_covar=0,
        tol=0,
        max_iter=25,
        weights_init=[0.5, 0.3, 0.2],
        means_init=rows[:3],
        precisions_init=precisions[shape],
    ).fit(rows)
    return [float(bound) * len(rows) for bound in fit.lower_bounds_]


def default_fit(name: str, rows: Array, components: int, shape: str) -> dict[str, object]:
    fit = GaussianMixture(components, covariance_type=shape, random_state=0).fit(rows)
    fewest = {"full": rows.shape[1] + 1, "tied": 1}.get(shape, 2)
    assert min(fit.weights_) * len(rows) > fewest, f"{name} is degenerate, so it sets no bar"
    return {"set": name, "components": components, "shape": shape, "score": fit.score(rows)}


def variational(rows: Array) -> dict[str, object]:
    fit = BayesianGaussianMixture(
        n_components=3,
        weight_concentration_prior_type="dirichlet_distribution",
        weight_concentration_prior=2.0,
        mean_prior=[1.0, 2.0],
        mean_precision_prior=0.05,
        covariance_prior=[[2.0, 0.5], [0.5, 3.0]],
        degrees_of_freedom_prior=3.5,
        reg_covar=0,
        tol=1e-14,
        max_iter=5000,
        random_state=0,
    ).fit(rows)
    order = np.argsort(fit.means_[:, 0])
    return {
        "weights": fit.weights_[order].tolist(),
        "means": fit.means_[order].ravel().tolist(),
        "covariances": fit.covariances_[order].ravel().tolist(),
    }


def ridge() -> dict[str, object]:
    rng = np.random.default_rng(5)
    mixed = rng.normal(size=(40, 5)) @ (np.eye(5) + 0.3 * rng.normal(size=(5, 5)))
    features = np.round(mixed * [1, 20, 0.5, 300, 4] + [0, 100, -3, 2000, 0], 3)
    readings = np.round(7 + mixed @ [1.5, -1, 0, 0.7, 0] + 0.8 * rng.normal(size=40), 3)
    sds = features.std(axis=0)
    fit = BayesianRidge(
        alpha_1=0, alpha_2=0, lambda_1=0, lambda_2=0, tol=1e-15, max_iter=5000, compute_score=True
    ).fit(features / sds, readings)
    return {
        "rows": np.column_stack([features, readings]).tolist(),
        "noise_sd": fit.alpha_**-0.5,
        "prior_sd": (fit.lambda_**-0.5 / sds).tolist(),
        "coefficients": [fit.intercept_, *(fit.coef_ / sds)],
        "ln_evidence": fit.scores_[-1],
    }


def main() -> None:
    warnings.simplefilter("ignore", ConvergenceWarning)
    sets = simulated()
    cases = [(name, rows, components) for name, (rows, components) in sets.items()]
    reference = {
        "scikit_learn": sklearn.__version__,
        "sets": {name: rows.tolist() for name, (rows, _) in sets.items()},
        "iterations": {shape: iterations(sets["overlapping"][0], shape) for shape in SHAPES},
        "defaults": [default_fit(*case, shape) for case in cases for shape in SHAPES],
        "variational": variational(sets["rare_state"][0]),
        "ridge": ridge(),
    }
    lines = (
        f'"{key}":{json.dumps(value, separators=(",", ":"))}' for key, value in reference.items()
    )
    Path(__file__).with_name("reference.json").write_text("{" + ",\n".join(lines) + "}\n")


if __name__ == "__main__":
    main()

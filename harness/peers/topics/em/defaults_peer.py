"""scikit-learn's default fits to iris (Fisher 1936), wine (Forina et al.) and simulated sets."""

import numpy as np
from numpy.typing import NDArray
from sklearn.datasets import load_iris, load_wine
from sklearn.mixture import GaussianMixture
from timing import answer

Array = NDArray[np.float64]
SHAPES = ["full", "diag", "tied", "spherical"]


def simulate(seed: int) -> tuple[Array, int]:
    """Unequal clusters. In half of the sets, only a third of the columns tell them apart."""
    rng = np.random.default_rng(seed)
    size, components = int(rng.choice([1, 2, 4, 8, 16])), int(rng.choice([2, 3, 4, 6, 8, 12]))
    means = rng.normal(size=(components, size)) * rng.choice([1, 2, 4, 10])
    if seed % 2 == 0:
        means[:, max(1, size // 3) :] = 0
    stir = rng.choice([0, 0.3, 1]) / np.sqrt(size)
    factors = np.eye(size) + stir * rng.normal(size=(components, size, size))
    labels = rng.choice(components, 2000, p=rng.dirichlet(np.full(components, 4)))
    noise = np.einsum("nij,nj->ni", factors[labels], rng.normal(size=(len(labels), size)))
    return means[labels] + noise, components


def score(rows: Array, components: int, shape: str) -> float | None:
    """The log likelihood a row, unless a component has too few rows or rests on reg_covar."""
    fit = GaussianMixture(components, covariance_type=shape, random_state=0).fit(rows)
    fewest = {"full": rows.shape[1] + 1, "tied": 1}.get(shape, 2)
    variances = (
        np.linalg.eigvalsh(fit.covariances_) if shape in ("full", "tied") else fit.covariances_
    )
    is_sound = min(fit.weights_) * len(rows) > fewest - 0.5 and variances.min() > 2 * fit.reg_covar
    return float(fit.score(rows)) if is_sound else None


def main() -> None:
    sets = {"iris": load_iris().data, "wine": load_wine().data}
    cases = [(name, count, shape) for name in sets for count in range(2, 6) for shape in SHAPES]
    for seed in range(100):
        sets[f"simulated {seed}"], components = simulate(seed)
        cases.append((f"simulated {seed}", components, "full"))
    answer(
        sets={name: rows.tolist() for name, rows in sets.items()},
        cases=[
            {
                "set": name,
                "components": count,
                "shape": shape,
                "score": score(sets[name], count, shape),
            }
            for name, count, shape in cases
        ],
    )


if __name__ == "__main__":
    main()

"""Python gives exactly what the command gives: its JSON, its snapshot, its files and its source."""

import json
from io import StringIO
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT, Command

import microbayes as mb
from microbayes import _flags, _native

pytestmark = pytest.mark.filterwarnings("ignore::microbayes.MicrobayesWarning")

LINE = {"y": "volts", "x": ["raw", "temp"]}
CASES = [
    ("regress", LINE),
    ("regress", LINE | {"exact": True, "gate": 5, "prior_sd": 10, "noise_sd": 0.02}),
    ("regress", LINE | {"forget": 0.98, "feature_noise": [0.5, 0.1], "missing": 90}),
    ("regress", LINE | {"forget": "auto", "valid": "volts=..50"}),
    ("regress", LINE | {"tune": True, "degree": 2, "valid": "volts=0..50"}),
    ("regress", LINE | {"drift": "auto", "time": "when"}),
    (
        "regress",
        {"y": "level", "x": ["when"], "period": 60.5, "harmonics": 2, "no_intercept": True},
    ),
    ("estimate", {"column": "temp"}),
    ("estimate", {"column": "level", "noise_sd": 0.3, "about": 10.1, "worth": 2, "forget": 0.9}),
    ("estimate", {"column": "failed", "model": "bernoulli", "exact": True}),
    ("estimate", {"column": "lost", "model": "bernoulli", "trials": "sent"}),
    ("estimate", {"column": "lost", "model": "poisson", "exposure": "hours"}),
    ("estimate", {"column": "hours", "model": "exponential", "censored": "running"}),
    ("estimate", {"column": "mode", "model": "categorical"}),
    ("track", {"column": "level"}),
    (
        "track",
        {"column": "level", "time": "when", "trend": True, "period": 30, "drift": [0.1, 0, 0.01]},
    ),
    ("changepoints", {"column": "level"}),
    ("changepoints", {"column": "level", "exact": True, "glitch_every": 50, "hypotheses": 8}),
    ("changepoints", {"column": "lost", "model": "bernoulli", "trials": "sent"}),
    ("changepoints", {"column": "lost", "model": "poisson", "odds": 50}),
    ("changepoints", {"column": "hours", "model": "exponential"}),
    ("changepoints", {"column": "volts", "x": ["raw", "temp"]}),
    ("mixture", {"columns": ["level", "temp"], "missing": 90, "restarts": 2}),
    ("mixture", {"columns": ["temp"], "components": 2, "weights": "sent", "seed": 3, "map": True}),
    ("mixture", {"columns": ["level", "temp"], "components": 2, "markov": True, "missing": 90}),
]


def words(name: str, keywords: dict[str, object]) -> str:
    def flag(key: str, value: object) -> str:
        text = ",".join(map(str, value)) if isinstance(value, list) else value
        return "--" + key.replace("_", "-") + ("" if value is True else f"={text}")

    return " ".join([name, "log.csv", *(flag(*item) for item in keywords.items())])


def assert_same(rows: mb.Rows, text: str, precision: str = "f64") -> None:
    """Each column of the command's CSV is one of `rows`, to the last bit of its float."""
    theirs = pd.read_csv(StringIO(text), dtype=str).astype(float).set_index("row")
    theirs = theirs.drop(columns=["line", "reading"], errors="ignore")
    ours = rows.to_frame().reset_index(drop=True).loc[theirs.index, theirs.columns]
    kind = np.float32 if precision == "f32" else np.float64
    assert theirs.size
    np.testing.assert_array_equal(ours.to_numpy(kind), theirs.to_numpy(kind))


@pytest.mark.parametrize(("name", "keywords"), CASES, ids=[words(*it) for it in CASES])
def test_json_and_snapshot(
    log: pd.DataFrame, command: Command, name: str, keywords: dict, precision: str
) -> None:
    keywords = keywords | {"precision": precision}
    expected = json.loads(command(words(name, keywords) + " --json --save fit.snap"))
    fit = getattr(mb, name)(log, **keywords)
    assert fit.to_dict() == expected
    assert fit.snapshot() == Path("fit.snap").read_bytes()
    assert mb.inspect("fit.snap").to_dict() == json.loads(command("inspect fit.snap --json"))


def test_integer_sums(log: pd.DataFrame, command: Command) -> None:
    keywords = {"y": "lost", "x": ["raw", "sent"], "precision": "int"}
    assert mb.regress(log, **keywords).to_dict() == json.loads(
        command(words("regress", keywords) + " --json")
    )


@pytest.mark.parametrize("case", [0, 5, 10, 15, 16, 22, 24])
def test_predict_plot_and_export(
    log: pd.DataFrame, command: Command, case: int, precision: str
) -> None:
    name, keywords = CASES[case][0], CASES[case][1] | {"precision": precision}
    command(words(name, keywords) + " --save fit.snap --plot fit.svg")
    fit = getattr(mb, name)(log, **keywords)
    assert fit.plot().svg.replace("the data", "log.csv") == Path("fit.svg").read_text("utf-8")
    assert fit.export("rust") == command("export fit.snap --to rust")
    assert fit.export("c", name="pump") == command("export fit.snap --to c --name pump")

    later = log.assign(when=log.when + pd.Timedelta("1h"))
    later.to_csv("later.csv", index=False)
    assert_same(fit.predict(later), command("predict fit.snap later.csv"), precision)


@pytest.mark.parametrize("case", [0, 3, 5, 11, 16])
def test_predictions(log: pd.DataFrame, command: Command, case: int) -> None:
    name, keywords = CASES[case]
    command(words(name, keywords) + " --predictions rows.csv")
    fit = getattr(mb, name)(log, **keywords)
    rows = fit.predictions()
    assert list(np.flatnonzero(fit.refused) + 2) == fit.to_dict()["refused_lines"]
    # The command's file has a 0 for a glitch that was learned, and then taken back.
    theirs = pd.read_csv("rows.csv", dtype=str).drop(columns="refused", errors="ignore")
    assert_same(rows, theirs.to_csv(index=False))
    reading = log[keywords.get("y") or keywords["column"]]
    known = ~np.isnan(fit.errors)
    np.testing.assert_allclose(fit.errors[known], (reading - rows.mean)[known], atol=1e-9)


def test_smoothed_and_states(log: pd.DataFrame, command: Command) -> None:
    command("track log.csv --column level --trend --smooth smooth.csv")
    assert_same(mb.track(log.level, trend=True).smoothed(), Path("smooth.csv").read_text())
    command(words(*CASES[-1]) + " --states states.csv")
    assert_same(mb.mixture(log, **CASES[-1][1]).states, Path("states.csv").read_text(), "f32")


def test_resume_prior_and_merge(log: pd.DataFrame, command: Command) -> None:
    flags = {"y": "volts", "x": ["raw", "when"]}
    whole, first = mb.regress(log, missing=90, **flags), mb.regress(log[:150], missing=90, **flags)
    rest = log[150:].assign(volts=log.volts.mask(log.index == 160, 90))
    assert mb.regress(log[150:], resume=first, **flags).to_dict() == whole.to_dict()
    assert mb.regress(rest, resume=first.snapshot(), **flags).to_dict()["skipped"] == 5

    first.save("first.snap")
    expected = json.loads(command("regress log.csv --prior first.snap --forget 0.99 --json"))
    assert mb.regress(log, prior="first.snap", forget=0.99, **flags).to_dict() == expected

    mb.regress(log[150:], time_origin=log.when[0], **flags).save("second.snap")
    expected = json.loads(command("merge first.snap second.snap --save both.snap --json"))
    assert mb.merge([first, Path("second.snap")]).to_dict() == expected
    with pytest.raises(ValueError, match="count twice"):
        mb.merge([first, first])


def test_diagnose(command: Command) -> None:
    draws = np.random.default_rng(1).normal(size=(4, 300, 2)).cumsum(axis=1)
    table = pd.DataFrame(draws.reshape(-1, 2), columns=["b[0]", "b[1]"])
    table.insert(0, "chain", np.repeat(range(4), 300))
    table.to_csv("draws.csv", index=False)
    expected = json.loads(
        command("diagnose draws.csv --warmup 20 --json --plot d.svg --report d.html")
    )
    chains = [chain.drop(columns="chain") for _, chain in table.groupby("chain")]
    for given in [table, chains, {"b": draws}]:
        with pytest.warns(mb.MicrobayesWarning, match="R-hat"):
            found = mb.diagnose(given, warmup=20)
        assert found.to_dict() == expected and not found.trusted
    found.report("ours.html")
    theirs = Path("d.html").read_text("utf-8").splitlines()
    ours = Path("ours.html").read_text("utf-8").splitlines()
    assert ours == [line for line in theirs if "draws.csv" not in line]
    assert found.plot().svg == Path("d.svg").read_text("utf-8")
    assert mb.diagnose(draws, only="x[1]").names == ["x[1]"]


@pytest.mark.parametrize(
    "path",
    sorted((ROOT / "tests/tests/command/stored/format-1").glob("*.snapshot")),
    ids=lambda it: it.stem,
)
def test_the_first_releases_snapshots_open(command: Command, path: Path) -> None:
    Path("old.snap").write_bytes(path.read_bytes())
    assert mb.inspect(path).to_dict() == json.loads(command("inspect old.snap --json"))
    assert repr(mb.restore(path))


@pytest.mark.parametrize(
    "name", ["regress", "estimate", "track", "changepoints", "mixture", "diagnose", "predict"]
)
def test_every_flag_has_a_type(name: str) -> None:
    flags = {keyword for keyword, _, _ in _native.keywords(name)} - {"y"}
    assert set(getattr(_flags, name.capitalize()).__annotations__) == flags

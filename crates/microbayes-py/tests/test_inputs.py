"""Data as pandas and numpy hold them give the plain arrays' result, and bad ones a clear error."""

import copy
import pickle
from datetime import timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import microbayes as mb

X = np.arange(60.0) % 17
Y = 3 * X + np.arange(60.0) ** 2 % 5
GAP = np.arange(60) == 9


def read_only(values: np.ndarray) -> np.ndarray:
    return np.frombuffer(values.tobytes())


FORMS = {
    "list": lambda it: it.tolist(),
    "generator": lambda it: iter(it.tolist()),
    "int16": lambda it: it.astype(np.int16),
    "float32": lambda it: it.astype(np.float32),
    "big-endian": lambda it: it.astype(">f8"),
    "strided": lambda it: np.repeat(it, 2)[::2],
    "reversed": lambda it: it[::-1].copy()[::-1],
    "read-only": read_only,
    "column": lambda it: it[:, None],
    "object": lambda it: it.astype(object),
    "Series": lambda it: pd.Series(it, index=range(100, 160)),
    "Index": pd.Index,
    "Int64": lambda it: pd.Series(it, dtype="Int64"),
    "array": lambda it: pd.array(it, dtype="Float32"),
    "category": lambda it: pd.Series(it, dtype="category"),
    "timedelta": lambda it: pd.to_timedelta(it, "s"),
    "timedeltas": lambda it: [timedelta(seconds=each) for each in it],
    "structured": lambda it: np.rec.fromarrays([it]),
    "DataFrame": lambda it: pd.DataFrame({7: it}),
}


@pytest.mark.parametrize("form", FORMS)
def test_any_form_gives_the_same_fit(form: str) -> None:
    fit = mb.regress(FORMS[form](X), FORMS[form](Y), exact=True)
    assert fit.snapshot(notes=False) == mb.regress(X, Y, exact=True).snapshot(notes=False)
    np.testing.assert_allclose(fit.mean, np.polyfit(X, Y, 1)[::-1], rtol=1e-12)


@pytest.mark.parametrize(
    "y",
    [
        np.where(GAP, np.nan, Y),
        np.where(GAP, None, Y).tolist(),
        np.where(GAP, pd.NA, Y),
        np.ma.array(Y.astype(int), mask=GAP),
        pd.Series(Y, dtype="Int32").mask(GAP),
        pd.Series(Y, dtype="Float64").mask(GAP).array,
    ],
)
def test_a_missing_value_skips_its_row(y: object) -> None:
    fit = mb.regress(X, y)
    assert fit.to_dict()["skipped"] == 1 and np.isnan(fit.errors[9])
    np.testing.assert_array_equal(fit.mean, mb.regress(X[~GAP], Y[~GAP]).mean)


def test_codes_flags_and_labels() -> None:
    coded = np.where(GAP, -999.9, Y).astype(np.float32)
    assert mb.estimate(coded, missing=[-999.9, "n/a"]).rows == 59
    assert mb.estimate(np.where(GAP, np.inf, Y), skip_broken=True).rows == 59
    flags = pd.Series(X > 12, dtype="boolean").mask(GAP)
    assert mb.estimate(flags, model="bernoulli", exact=True).mean == pytest.approx(flags.mean())
    for labels in [pd.Series(X % 3).mask(GAP), pd.Categorical((X % 3).astype(int).astype(str))]:
        assert mb.estimate(labels, model="categorical").names == ["0", "1", "2"]
    assert mb.estimate(np.ma.array([1, 2, 3], mask=[1, 0, 0]), model="categorical").rows == 2
    assert mb.estimate(X, model="bernoulli", trials=20, exact=True).mean == pytest.approx(
        X.mean() / 20
    )
    assert mb.estimate(["b", None, "a,c"], model="categorical", categories=["b", "a,c"]).rows == 2


def test_names_and_the_index_carry_through() -> None:
    frame = pd.DataFrame(
        {"raw, counts": X, "°C": X**2 % 7}, index=pd.date_range("2026", periods=60)
    )
    fit = mb.regress(frame, pd.Series(Y, frame.index, name="volts"))
    assert list(fit.to_frame().index) == ["intercept", "raw, counts", "°C"]
    assert fit["°C"].sd == pytest.approx(fit.covariance[2, 2] ** 0.5)
    assert repr(fit).startswith("volts: a regression") and "--" not in repr(fit)

    by_name = fit.predict(frame[["°C", "raw, counts"]].assign(other="text"))
    assert by_name.to_frame().index.equals(frame.index)
    np.testing.assert_array_equal(by_name.mean, fit.predict(frame.to_numpy()).mean)
    assert fit.predict([2, 4]).mean == pytest.approx(fit.mean @ [1, 2, 4])
    for row in [frame.iloc[3, ::-1], frame.iloc[3].to_dict()]:
        assert fit.predict(row).mean == by_name.mean[3]
    assert np.isnan(fit.predict([[2, None], [2, 4]]).mean).tolist() == [True, False]
    device = mb.inspect(fit.snapshot(notes=False))
    np.testing.assert_array_equal(device.predict(frame).mean, by_name.mean)

    level = pd.Series(Y, name="level")
    assert mb.regress(level.shift(), level).names == ["intercept", "level"]


def test_dates_count_in_seconds_from_the_first() -> None:
    y = np.arange(60) / 10 + np.random.default_rng(1).normal(size=60)
    when = pd.date_range("2026-03-28 12:00", periods=60, freq="h", tz="Europe/Paris")
    expected = mb.track(y, time=3600.0 * np.arange(60), trend=True)
    naive = when.tz_convert(None)
    for time in [
        when,
        pd.Series(when),
        list(when),
        naive,
        naive.to_numpy("M8[m]"),
        naive.to_pydatetime(),
    ]:
        np.testing.assert_array_equal(mb.track(y, time=time, trend=True).mean, expected.mean)
    fit = mb.track(y, time=when, trend=True)
    assert fit.predict(when[-1:] + pd.Timedelta("1h")).mean == expected.predict(3600.0 * 60).mean
    assert mb.track(y, time=pd.Series(when).mask(GAP)).to_dict()["skipped"] == 1
    with pytest.raises(ValueError, match="only one has a zone"):
        fit.predict(naive)
    with pytest.warns(mb.MicrobayesWarning, match="before the end"):
        fit.predict(when[:2])
    assert np.diff(mb.track(y).predict(5).sd).min() > 0


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: mb.regress([], []), ValueError, "no rows"),
        (lambda: mb.estimate([np.nan, None]), ValueError, "none of its 2 rows"),
        (lambda: mb.regress(np.empty((60, 0)), Y), ValueError, "X has no columns"),
        (lambda: mb.regress(X, Y[1:]), ValueError, "'y' has 59 rows, and 'x' has 60"),
        (lambda: mb.regress(X.reshape(3, 4, 5), Y), ValueError, r"shape \(3, 4, 5\)"),
        (lambda: mb.regress([[1, 2], [3]], [1, 2]), ValueError, "rows of X differ"),
        (lambda: mb.regress(np.ones((60, 40)), Y), ValueError, "the limit is 32"),
        (lambda: mb.estimate(5.0), ValueError, "must be one column"),
        (lambda: mb.estimate(pd.DataFrame({"a": X, "b": Y})), ValueError, "must be one column"),
        (
            lambda: mb.estimate(pd.Series(["1", "ERR"], name="v")),
            TypeError,
            "'v' must hold numbers",
        ),
        (lambda: mb.estimate(X + 1j), TypeError, "must hold numbers"),
        (lambda: mb.estimate("log.csv"), TypeError, "give values"),
        (
            lambda: mb.regress(pd.DataFrame(np.c_[X, Y], columns=[0, 0]), Y),
            ValueError,
            "more than one",
        ),
        (lambda: mb.regress({"a": X}, "b"), ValueError, "no column 'b'"),
        (lambda: mb.regress(pd.Series(X), pd.Series(Y)[::-1]), ValueError, "index"),
        (
            lambda: mb.regress(X, np.where(GAP, np.inf, Y)),
            ValueError,
            'row 9, column "y": it is not finite',
        ),
        (lambda: mb.estimate([0, 1, 2], model="bernoulli"), ValueError, "row 2.*skip_broken=True"),
        (lambda: mb.track(Y, time=-X), ValueError, "row 1: the time runs backward"),
        (lambda: mb.regress(X, Y, forget=2), ValueError, "'2' for forget: it must be above 0"),
        (lambda: mb.regress(X, Y, harmonics=2), ValueError, "period"),
        (
            lambda: mb.regress(X, Y, tune=True, prior_sd=1),
            ValueError,
            "tune.* cannot be used with prior_sd",
        ),
        (lambda: mb.regress(X, Y, precision="f16"), ValueError, "f64, f32"),
        (lambda: mb.regress(X, Y, valid=(1, 2, 3)), ValueError, r"\(low, high\)"),
        (lambda: mb.regress(X, Y, exact="no"), TypeError, "exact takes True or False"),
        (lambda: mb.regress(X, Y, forgett=1), TypeError, "Did you mean 'forget'"),
        (lambda: mb.regress(X, Y, plot="a.svg"), TypeError, r"plot\(\)"),
        (lambda: mb.regress(X, Y, resume=b"nonsense" * 9), ValueError, "the snapshot"),
        (lambda: mb.regress(X, Y).predict(np.ones((4, 3))), ValueError, "must have the columns"),
        (lambda: mb.regress(X, Y).smoothed(), ValueError, "only states that move"),
        (lambda: mb.inspect(mb.estimate(Y)).plot(), ValueError, "rows of the log"),
        (lambda: mb.mixture(X[:2], components=5), ValueError, "fewer components"),
        (lambda: mb.diagnose({}), ValueError, "no draws"),
        (lambda: mb.diagnose([]), ValueError, "must have draws"),
    ],
)
def test_bad_input_is_named(call: object, error: type[Exception], words: str) -> None:
    with pytest.raises(error, match=words):
        call()


def test_a_warning_is_pythons_and_names_the_users_line() -> None:
    values = np.where(np.arange(600) % 20, np.sin(np.arange(600) ** 2), -200)
    with pytest.warns(mb.MicrobayesWarning, match="give missing=-200") as caught:
        fit = mb.estimate(values)
    assert caught[0].filename == __file__
    assert "on rows 0, 20, 40" in fit.notes[0]
    assert mb.estimate(values, missing=-200).rows == 570
    assert mb.estimate(values, valid=(-2, None)).refused.sum() == 30


def test_a_result_pickles_and_owns_its_data() -> None:
    y = Y.copy()
    fit = mb.regress(X, y)
    figure = fit.plot()._repr_svg_()
    y[:] = 0
    for twin in [pickle.loads(pickle.dumps(fit)), copy.copy(fit), copy.deepcopy(fit)]:
        assert (twin.to_dict(), twin.snapshot(), twin.plot().svg) == (
            fit.to_dict(),
            fit.snapshot(),
            figure,
        )
    assert list(pickle.loads(pickle.dumps(fit.predict(X)))) == ["mean", "sd", "lower95", "upper95"]


def test_a_snapshot_does_not_replace_a_log(tmp_path: Path) -> None:
    (tmp_path / "log.csv").write_text("x\n1\n")
    with pytest.raises(OSError, match="another kind"):
        mb.estimate(Y).save(tmp_path / "log.csv")
    assert (tmp_path / "log.csv").read_text() == "x\n1\n"

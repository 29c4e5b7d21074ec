//! `microbayes predict`.

use microbayes_tests::assert_relative;

use crate::mixture::two_states;
use crate::support::{Desk, assert_all_close, cells, each, number, plane};

const FIT: &str = "regress log.csv --y y --x a,b";

#[test]
fn predict_needs_no_readings_and_agrees_with_the_forecasts_of_rows_that_have_none() {
    let desk = Desk::with(&plane(400));
    desk.write("log.csv", desk.read_text("log.csv") + "0.5,2,\n0.25,,\n1,-1,NA\n");
    desk.write("new.csv", "b,a\n2,0.5\n,0.25\n-1,1\n");
    for flags in ["", "--exact", "--forget 0.99 --precision f32"] {
        let report = desk.json(&format!("{FIT} {flags} --save s --predictions p.csv"));
        assert_eq!(report, desk.json(&format!("{FIT} {flags}")));
        let (text, _) = desk.texts("predict s new.csv");
        assert!(text.starts_with("row,mean,sd,lower95,upper95\n"));
        let (predicted, written) = (cells(&text), cells(&desk.read_text("p.csv")));
        assert_eq!((predicted.len(), written.len()), (2, 402));
        let expected = [(0.0, 0.0), (2.0, 10.0)];
        for ((row, gap), (index, truth)) in predicted.iter().zip(&written[400..]).zip(expected) {
            assert!(row[0] == index && gap[0] == 400.0 + index && gap[2].is_nan());
            assert_eq!(row[1..], gap[3..7]);
            assert!(row[3] < truth && truth < row[4] && (0.08..0.13).contains(&row[2]), "{row:?}");
        }
    }
    desk.refuses("predict s new.csv --x b,a", "s is of y on");
    let level = desk.json("estimate log.csv --column y --save s");
    let mean = cells(&desk.texts("predict s log.csv").0)[7][1];
    assert_all_close(&[mean], &[number(&level["parameters"][0]["mean"])], 1e-12);
}

#[test]
fn predict_leaves_out_a_glitch_that_the_report_of_a_short_log_does() {
    let mut rows = plane(40);
    rows[0][2] = 6000.0;
    let desk = Desk::with(&rows);
    desk.write("new.csv", "a,b\n0,0\n");
    let intercept = each(&desk.json(&format!("{FIT} --save s")), "mean")[0];
    assert_all_close(&[cells(&desk.texts("predict s new.csv").0)[0][1]], &[intercept], 1e-9);
}

#[test]
fn a_filter_forecasts_as_a_random_walk_spreads() {
    let desk = Desk::with(&plane(200));
    let fit = desk.json("track log.csv --column a --drift 0.1 --noise-sd 0.3 --exact --save s");
    let [level, sd] = ["mean", "sd"].map(|field| number(&fit["states"][0][field]));
    for row in cells(&desk.texts("predict s log.csv").0) {
        assert_relative(row[1], level, 1e-12);
        assert_relative(row[2], (sd * sd + 0.01 * (row[0] + 1.0) + 0.09).sqrt(), 1e-12);
    }
}

#[test]
fn drifting_coefficients_and_a_detector_forecast_from_their_inputs() {
    let desk = Desk::with(&plane(300));
    desk.write("new.csv", "b,a\n2,0.5\n-1,1\n");
    for fit in [&format!("{FIT} --drift auto"), "changepoints log.csv --column y --x a,b"] {
        desk.json(&format!("{fit} --save s"));
        let rows = cells(&desk.texts("predict s new.csv").0);
        assert_eq!(rows.len(), 2);
        for (row, truth) in rows.iter().zip([0.0, 10.0]) {
            assert!(row[3] < truth && truth < row[4] && row[2] < 0.2, "{fit}: {row:?}");
        }
    }
}

#[test]
fn a_mixture_scores_each_row_by_its_density() {
    let desk = Desk::with(&two_states(300));
    desk.write("new.csv", "c\n0.5\nNA\n19\n10\n");
    let fit = desk.json("mixture log.csv --columns b --components 2 --save s");
    let density = |b: f64, k: usize| {
        let (gap, variance) =
            (b - number(&fit["means"][k][0]), number(&fit["covariances"][k][0][0]));
        let peak = number(&fit["weights"][k]) / (std::f64::consts::TAU * variance).sqrt();
        peak * (-0.5 * gap * gap / variance).exp()
    };
    let (text, _) = desk.texts("predict s new.csv --x c");
    assert!(text.starts_with("row,component,probability,ln_density,anomalous\n"));
    let rows = cells(&text);
    assert_eq!(
        rows.iter().map(|row| [row[0], row[4]]).collect::<Vec<_>>(),
        [[0.0, 0.0], [2.0, 0.0], [3.0, 1.0]]
    );
    for (row, b) in rows.iter().zip([0.5, 19.0, 10.0]) {
        let total = density(b, 0) + density(b, 1);
        assert_all_close(&row[2..4], &[density(b, row[1] as usize) / total, total.ln()], 1e-9);
        assert!(row[2] >= 0.5);
    }
    desk.refuses("predict s log.csv --x a,b", "has 1 column, not 2");
}

#[test]
fn a_markov_model_gives_the_states_that_its_fit_filtered() {
    let desk = Desk::with(&two_states(300));
    desk.json("mixture log.csv --columns a --markov --components 2 --states states.csv --save s");
    let states = |text: &str| cells(text).iter().map(|row| row[1]).collect::<Vec<_>>();
    assert_eq!(states(&desk.texts("predict s log.csv").0), states(&desk.read_text("states.csv")));
}

//! `microbayes mixture`.

use microbayes::markov::{Filter, MixtureFilter};
use microbayes::mixture::Mixture;
use microbayes::snapshot::FromSnapshot;
use microbayes_tests::assert_relative;

use crate::support::{Desk, number, plane};

/// `plane`, with every third row's `b` raised by 20: two states.
pub(crate) fn two_states(rows: usize) -> Vec<[f64; 3]> {
    let mut rows = plane(rows);
    for row in rows.iter_mut().step_by(3) {
        row[1] += 20.0;
    }
    rows
}

#[test]
fn states_far_apart_get_their_own_rows_moments() {
    let rows = two_states(300);
    let raised = || rows.iter().step_by(3).map(|row| row[1]);
    let mean = raised().sum::<f64>() / 100.0;
    let variance = raised().map(|b| (b - mean).powi(2)).sum::<f64>() / 100.0;
    let desk = Desk::with(&rows);
    for shape in ["full", "diagonal", "spherical"] {
        let fit =
            desk.json(&format!("mixture log.csv --columns b --components 2 --covariance {shape}"));
        assert_relative(number(&fit["weights"][1]), 1.0 / 3.0, 1e-12);
        assert_relative(number(&fit["means"][1][0]), mean, 1e-12);
        assert_relative(number(&fit["covariances"][1][0][0]), variance, 1e-12);
        assert!(fit["converged"] == true && fit["rows"] == 300 && fit["elbo"].is_null());
    }

    let chosen = desk.json("mixture log.csv --columns b --components auto --seed 7");
    assert_eq!(chosen["weights"].as_array().unwrap().len(), 2);
    assert!(number(&chosen["elbo"]) < number(&chosen["ln_likelihood"]));
}

#[test]
fn whole_numbers_floats_and_weighted_rows_give_one_fit() {
    let desk = Desk::with(&[]);
    let histogram = [(1, 3), (2, 9), (3, 14), (4, 8), (5, 2), (11, 4), (12, 7), (13, 6), (14, 1)];
    let table = |line: fn(i32, usize) -> String| {
        format!("x,n\n{}", histogram.map(|(x, count)| line(x, count)).concat())
    };
    desk.write("whole.csv", table(|x, count| format!("{x},1\n").repeat(count)));
    desk.write("floats.csv", table(|x, count| format!("{x}.0e0,1\n").repeat(count)));
    desk.write("counted.csv", table(|x, count| format!("{x},{count}\n")));
    let fit = |log: &str| desk.json(&format!("mixture {log} --columns x --components 2"));
    let (whole, counted) = (fit("whole.csv"), fit("counted.csv --weights n"));
    assert_eq!(whole, fit("floats.csv"));
    for field in ["ln_likelihood", "threshold"] {
        assert_relative(number(&counted[field]), number(&whole[field]), 1e-9);
    }
}

#[test]
fn a_snapshot_restores_in_firmware_and_inspect_repeats_the_report() {
    let desk = Desk::with(&two_states(200));
    let fit = "mixture log.csv --columns b,a --components 2 --precision f32 --save fit.snap";
    assert_eq!(desk.json(fit), desk.json("inspect fit.snap"));
    assert_eq!(desk.texts(fit).0, desk.texts("inspect fit.snap").0);

    let mixture = Mixture::<f32, 2, 2>::from_snapshot(&desk.read("fit.snap")).unwrap();
    let verdict = |b| mixture.score(&[b, 0.5]).map(|score| (score.component, score.anomalous));
    assert_eq!([0.0, 20.0, 30.0].map(verdict), [Ok((0, false)), Ok((1, false)), Ok((1, true))]);

    desk.write("device.snap", microbayes_tests::snapshot_suite::saved(&mixture));
    let bare = desk.json("inspect device.snap");
    assert!(bare["ln_likelihood"].is_null() && bare["means"] == desk.json(fit)["means"]);
}

#[test]
fn a_stuck_state_and_a_glitch_are_warned_of() {
    let mut rows = two_states(300);
    rows.iter_mut().step_by(3).for_each(|row| row[0] = 0.0);
    let (_, warnings) = Desk::with(&rows).texts("mixture log.csv --columns b,a --components 2");
    assert!(warnings.contains("in component 1 a column"), "{warnings}");

    let mut rows = two_states(300);
    rows[7][1] = 65_535.0;
    let (_, warnings) = Desk::with(&rows).texts("mixture log.csv --columns b");
    assert!(warnings.contains("component 2 rests on only 1.0 of the rows"), "{warnings}");
}

#[test]
fn the_plot_stays_small_for_a_long_log() {
    let desk = Desk::with(&two_states(30_000));
    desk.texts("mixture log.csv --columns a,b,y --components 2 --restarts 1 --plot fit.svg");
    let svg = desk.read_text("fit.svg");
    assert!(svg.contains("threshold for an anomaly") && svg.len() < 400_000, "{}", svg.len());
}

#[test]
fn what_cannot_be_fitted_or_saved_is_refused_and_nothing_is_written() {
    let desk =
        Desk::with(&plane(50).iter().map(|&[a, b, _]| [a + 1.7e9, b, 4.0]).collect::<Vec<_>>());
    let refuses = |arguments: &str, expected| {
        desk.refuses(&format!("mixture log.csv --save fit.snap {arguments}"), expected);
        assert!(!desk.path("fit.snap").exists());
    };
    refuses("--columns b,y", "column \"y\" has the same value in every row");
    refuses("--columns b,b", "column \"b\" is a linear mix");
    refuses("--columns b --components 30", "at least 60 different rows, and there are 50");
    refuses("--columns b --components 65", "from 1 to 64");
    refuses("--columns b --covariance tied", "give a number of components");
    refuses("--columns b --false-alarm 0", "to 0.5");
    refuses("--columns a --weights b", "a weight cannot be negative");
    refuses("--columns b,a --precision f32", "column \"a\" varies too little");
    refuses(&format!("--columns {}", ["b"; 33].join(",")), "at most 32 columns");
    refuses("--columns b --plot log.csv", "log.csv");
}

/// `a` is raised by 20 in every other run of 50 rows, and is missing in row 70.
fn lasting_states() -> Desk {
    let mut rows = plane(400);
    rows.iter_mut().enumerate().for_each(|(row, cells)| cells[0] += (row / 50 % 2 * 20) as f64);
    let desk = Desk::with(&rows);
    desk.write(
        "log.csv",
        desk.read_text("log.csv").replacen(&format!("\n{},", rows[70][0]), "\n,", 1),
    );
    desk
}

#[test]
fn a_markov_model_gives_each_row_a_state_and_counts_the_transitions() {
    let desk = lasting_states();
    let flags = "--columns a --markov --components 2 --states states.csv --plot plot.svg";
    let fit = desk.json(&format!("mixture log.csv {flags} --save fit.snap"));
    assert_eq!(fit["skipped"], 1);
    // The missing row may hide two changes of state, at odds of 3e-4.
    assert_relative(number(&fit["transitions"][0][1]), 4.0 / 200.0, 1e-3);
    assert_relative(number(&fit["transitions"][1][0]), 3.0 / 199.0, 1e-3);
    let states = desk.read_text("states.csv");
    assert_eq!(states.lines().count(), 401);
    for (row, line) in states.lines().skip(1).enumerate() {
        assert!(line.starts_with(&format!("{row},{0},{0},", row / 50 % 2)), "{line}");
    }
    assert!(desk.read_text("plot.svg").contains("States over time"));
    assert_eq!(desk.json("inspect fit.snap"), fit);
    desk.refuses("mixture log.csv --columns a --states states.csv", "--markov");
}

#[test]
fn firmware_loads_a_markov_model_whole_in_rust_and_in_two_parts_in_c() {
    let desk = lasting_states();
    desk.json(
        "mixture log.csv --columns a --markov --components 2 --precision f32 --save fit.snap",
    );
    let mut whole =
        MixtureFilter::<f32, Mixture<f32, 1, 2>, 2>::from_snapshot(&desk.read("fit.snap")).unwrap();
    let header = desk.texts("export fit.snap --to c --name pump").0;
    let bytes = |text: &str| -> Vec<u8> {
        text.split("0x").skip(1).map(|text| u8::from_str_radix(&text[..2], 16).unwrap()).collect()
    };
    let (mixture, filter) = header.split_once("pump_markov_snapshot").unwrap();
    let mixture = Mixture::<f32, 1, 2>::from_snapshot(&bytes(mixture)).unwrap();
    let mut filter = Filter::<f32, 2>::from_snapshot(&bytes(filter)).unwrap();
    for reading in [[0.3], [20.1], [9.0]] {
        let apart = filter.observe(mixture.ln_likelihoods(&reading).unwrap()).unwrap();
        assert_eq!(whole.observe(&reading).unwrap().ln_density, apart);
    }
}

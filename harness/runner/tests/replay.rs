//! A user's log runs on the smallest board with the host's bits, whatever the estimator.

use microbayes_host::conjugate::Kind;
use microbayes_host::input::{Array, Arrays};
use microbayes_host::{
    Model, Options, Precision, Report, changepoint, conjugate, mixture, regression, state_space,
};
use runner::Board;
use runner::replay::{self, Replay};

const ROWS: u32 = 300;

fn column(value: impl Fn(u32) -> f64) -> Vec<f64> {
    (0..ROWS).map(value).collect()
}

fn noise(row: u32) -> f64 {
    f64::from(row * row * 37).sin()
}

/// Checks that the board agrees with the host.
fn replayed(model: &dyn Model, options: Options, input: &Arrays) -> (Report, Replay) {
    let options = Options { fixed_sizes: true, ..options };
    let (fit, replay) = replay::run(Board::CORTEX_M0, |board| {
        microbayes_host::fit(model, &options, input, &mut [board], &mut Vec::new())
    })
    .unwrap();
    assert_eq!((replay.mismatches, &replay.failure), (0, &None));
    assert!(replay.values > ROWS.into() && replay.worst_update >= replay.instructions_per_update);
    (fit.report(), replay)
}

#[test]
#[ignore = "needs QEMU; run by `cargo xtask test-all`"]
fn on_board_a_robust_filter_replays_with_uneven_times_and_a_glitch() {
    let time = column(|row| 1.7e9 + f64::from(row) + 0.4 * noise(row + 7));
    let level =
        column(|row| if row == 200 { 1e4 } else { (f64::from(row) / 4.0).sin() + noise(row) });
    let input = Arrays(vec![("time", Array::Numbers(&time)), ("level", Array::Numbers(&level))]);
    let model = state_space::Options {
        column: Some("level".into()),
        trend: true,
        period: Some(25.0.into()),
        motion: state_space::Motion { time: Some("time".into()), ..Default::default() },
        ..Default::default()
    };
    let options = Options { precision: Some(Precision::F32), ..Options::default() };
    assert_eq!(replayed(&model, options, &input).0.refused, 1);
}

/// The largest model in the larger float, on far more rows than the board has room for.
#[test]
#[ignore = "needs QEMU; run by `cargo xtask test-all`"]
fn on_board_32_features_replay_in_16_kb() {
    let names: Vec<String> = (1..32).map(|input| format!("x{input}")).collect();
    let x: Vec<_> = (1..32).map(|input| column(|row| f64::from(row * row * input).sin())).collect();
    let y = column(|row| {
        let noise = if row == 200 { 1000.0 } else { noise(row) };
        x.iter().map(|x| x[row as usize]).sum::<f64>() + noise
    });
    let columns = names.iter().map(String::as_str).zip(&x).chain([("y", &y)]);
    let input = Arrays(columns.map(|(name, values)| (name, Array::Numbers(values))).collect());
    let model = regression::Options {
        y: Some("y".into()),
        x: names.clone(),
        gate: Some(6.0.into()),
        ..Default::default()
    };
    let options = Options { forget: Some(0.99.into()), exact: true, ..Options::default() };
    let (report, replay) = replayed(&model, options, &input);
    // The glitch went through the board's gate too, and every row was compared.
    assert!(report.refused >= 1 && replay.values > 3 * u64::from(ROWS), "{replay:?}");
}

#[test]
#[ignore = "needs QEMU; run by `cargo xtask test-all`"]
fn on_board_robust_models_and_a_detector_replay() {
    let level = column(|row| f64::from(row / 150 * 9) + noise(row));
    let count = column(|row| f64::from(row * row % 7));
    let labels: Vec<String> = count.iter().map(f64::to_string).collect();
    let input = Arrays(vec![
        ("level", Array::Numbers(&level)),
        ("count", Array::Numbers(&count)),
        ("label", Array::Labels(&labels)),
    ]);
    let single = Options { precision: Some(Precision::F32), ..Options::default() };
    let of = |column: &str, kind| conjugate::Options {
        column: Some(column.into()),
        model: Some(kind),
        ..Default::default()
    };
    let line = regression::Options {
        y: Some("level".into()),
        x: vec!["count".into()],
        ..Default::default()
    };
    // The robust form refuses the first rows after the step, on the board as on the host.
    assert!(replayed(&line, single.clone(), &input).0.refused > 0);
    replayed(&of("count", Kind::Poisson), single.clone(), &input);
    replayed(&of("label", Kind::Categorical), single.clone(), &input);
    let detector =
        changepoint::Options { segment: of("level", Kind::Normal), ..Default::default() };
    let (report, _) = replayed(&detector, single.clone(), &input);
    assert_eq!(report.description.changes.unwrap().changepoints, [150]);
    replayed(&changepoint::Options { x: vec!["count".into()], ..detector }, single, &input);

    let (columns, precision) = (vec!["level".into()], Precision::F32);
    let markov = mixture::Options {
        columns,
        markov: true,
        components: Some(2),
        precision,
        ..Default::default()
    };
    let search = mixture::fit(&markov, &input, &|_| (), &mut Vec::new()).unwrap();
    replayed(&search.mixture, Options::default(), &input);
}

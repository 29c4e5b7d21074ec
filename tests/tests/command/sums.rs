//! `regress --precision int`, against the exact regression in `f64`.

use crate::support::{Desk, assert_all_close, each, number, plane};

const FIT: &str = "regress log.csv --y y --x a,b";

fn scaled(by: f64) -> Vec<[f64; 3]> {
    plane(200).into_iter().map(|row| row.map(|value| (by * value).round())).collect()
}

#[test]
fn each_kind_of_log_gets_its_kind_of_sums_and_the_least_squares_answer() {
    // Floats are rounded to 2⁻²² of their largest, which moves an answer by some parts in a million.
    for (rows, kind, tolerance) in
        [(scaled(100.0), "i16", 1e-7), (scaled(2e4), "i32", 1e-7), (plane(200), "f32", 1e-4)]
    {
        let desk = Desk::with(&rows);
        let [sums, exact] =
            ["--precision int", "--exact"].map(|flag| desk.json(&format!("{FIT} {flag}")));
        assert_eq!((&sums["sample"], &sums["precision"]), (&kind.into(), &"int".into()));
        for field in ["mean", "sd", "lower95"] {
            assert_all_close(&each(&sums, field), &each(&exact, field), tolerance);
        }
        let [ours, theirs] =
            [&sums, &exact].map(|it| [number(&it["noise_sd"]), number(&it["one_step"]["rmse"])]);
        assert_all_close(&ours, &theirs, tolerance);
        let (printed, _) = desk.texts(&format!("{FIT} --precision int"));
        assert!(printed.contains(&format!("Sums<{kind}, 3>")), "{printed}");
    }
}

#[test]
fn parts_of_a_log_resume_and_merge_to_the_bits_of_the_whole() {
    let rows = scaled(100.0);
    let desk = Desk::with(&rows);
    for (name, part) in [("first", &rows[..70]), ("rest", &rows[70..])] {
        desk.write_log(&format!("{name}.csv"), part);
        desk.texts(&format!("regress {name}.csv --y y --x a,b --precision int --save {name}.snap"));
    }
    let whole = desk.json(&format!("{FIT} --precision int"));
    for command in
        ["regress rest.csv --resume first.snap", "merge first.snap rest.snap --save all.snap"]
    {
        assert_eq!(desk.json(command)["coefficients"], whole["coefficients"], "{command}");
    }
    assert_eq!(desk.json("inspect all.snap")["coefficients"], whole["coefficients"]);
    let (header, _) = desk.texts("export all.snap --to c");
    assert!(header.contains("double model_predict(const double inputs[2])"), "{header}");
}

#[test]
fn what_the_sums_cannot_do_is_said() {
    let desk = Desk::with(&plane(50));
    desk.refuses(&format!("{FIT} --precision int --forget 0.9"), "--forget does not go with");
    desk.refuses(&format!("{FIT} --precision int --degree 4"), "limit for integer sums is 8");
    desk.refuses("estimate log.csv --column y --precision int", "only regress");
    let stamped: Vec<_> = plane(50).into_iter().map(|[a, b, y]| [a, b, y + 3e6]).collect();
    desk.write_log("log.csv", &stamped);
    let (_, warnings) = desk.texts(&format!("{FIT} --precision int"));
    assert!(warnings.contains("rounding to 24 bits"), "{warnings}");
}

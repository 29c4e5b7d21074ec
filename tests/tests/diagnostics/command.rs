//! `microbayes diagnose`, run as a user runs it.

use std::fmt::Write;
use std::fs;
use std::process::{Command, Output};

use microbayes_tests::reference_file;
use serde_json::Value;
use tempfile::TempDir;

use crate::{autoregressive, fields, mapped, summarise};

/// A folder that holds `draws.csv`, with a chain column.
fn folder_with(parameters: &[(&str, Vec<Vec<f64>>)]) -> TempDir {
    let mut text = "chain".to_owned();
    for (name, _) in parameters {
        write!(text, ",\"{}\"", name.replace('"', "\"\"")).unwrap();
    }
    for (chain, draws) in parameters[0].1.iter().enumerate() {
        for draw in 0..draws.len() {
            write!(text, "\n{}", chain + 1).unwrap();
            for (_, chains) in parameters {
                write!(text, ",{}", chains[chain][draw]).unwrap();
            }
        }
    }
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("draws.csv"), text).unwrap();
    folder
}

fn diagnose(folder: &TempDir, arguments: &str) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_microbayes-under-test"));
    command.current_dir(folder).arg("diagnose").args(arguments.split(' ')).output().unwrap()
}

fn json(folder: &TempDir, arguments: &str) -> Value {
    serde_json::from_slice(&diagnose(folder, &format!("{arguments} --json")).stdout).unwrap()
}

fn report(folder: &TempDir) -> String {
    let output = diagnose(folder, "draws.csv --report page.html");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    fs::read_to_string(folder.path().join("page.html")).unwrap()
}

#[test]
fn the_plot_is_of_the_worst_parameter() {
    let folder = folder_with(&[("steady", sound()), ("late", unsettled())]);
    assert!(diagnose(&folder, "draws.csv --plot worst.svg").status.success());
    let plot = fs::read_to_string(folder.path().join("worst.svg")).unwrap();
    assert!(plot.contains("late") && !plot.contains("steady"));
}

fn sound() -> Vec<Vec<f64>> {
    autoregressive(1, 2, 500, 0.0)
}

fn unsettled() -> Vec<Vec<f64>> {
    let mut chains = sound();
    chains[1][..100].fill(9.0);
    chains
}

#[test]
fn json_has_the_librarys_bits_and_null_for_what_is_undefined() {
    let parameters = [("gain", sound()), ("fixed", mapped(&sound(), |_| 2.0))];
    let result = json(&folder_with(&parameters), "draws.csv");
    for (index, (name, chains)) in parameters.iter().enumerate() {
        assert_eq!(result["parameters"][index]["name"], *name);
        for (field, value) in fields(&summarise(chains)) {
            assert_eq!(
                result["parameters"][index].get(field),
                Some(&value.into()),
                "{name} {field}"
            );
        }
    }
    assert!(result["warnings"][0].as_str().unwrap().starts_with("fixed: all draws are equal"));
}

#[test]
fn the_exit_status_follows_the_warnings_and_the_choice_of_draws() {
    let folder = folder_with(&[("gain", sound()), ("b[1]", unsettled()), ("b[2]", unsettled())]);
    for (arguments, status, said) in [
        ("draws.csv", 0, "b[1]: R-hat is"),
        ("draws.csv --strict", 1, "Likewise b[2]"),
        ("draws.csv --strict --exclude b", 0, ""),
        ("draws.csv --strict --only gain", 0, ""),
        ("draws.csv --strict --warmup 100", 0, ""),
        ("draws.csv draws.csv --strict --only gain", 1, "Chains 1 and 3 are the same"),
        ("draws.csv --only bias", 2, "There are: gain, b[1], b[2]"),
        ("draws.csv --warmup 500", 2, "without draws"),
        ("draws.csv --report draws.csv", 2, "draws.csv"),
        ("absent.csv", 2, "absent.csv"),
    ] {
        let output = diagnose(&folder, arguments);
        let told = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(status), "{arguments}: {told}");
        assert!(told.contains(said) && told.is_empty() == said.is_empty(), "{arguments}: {told}");
    }
}

#[test]
fn stans_other_methods_get_a_verdict_that_fits_them() {
    let folder = TempDir::new().unwrap();
    let draws = sound().concat().iter().fold(String::new(), |rows, x| rows + &format!("0,2,{x}\n"));
    for (setting, rows, status, said) in [
        ("method = optimize", "-9,1,0.5\n-5,2,0.2468\n", 1, "0.2468"),
        ("method = optimize", "-5,2,0.25\n", 1, "This is a point estimate"),
        ("method = variational", &draws, 1, "1 run of Stan's `variational`, with 999 draws"),
        ("method = pathfinder", &draws, 1, "These draws are of an approximation"),
        ("algorithm = fixed_param", &draws, 0, "fine for every parameter"),
    ] {
        let text = format!("# stan_version_major = 2\n# {setting}\nlp__,a,b\n{rows}");
        fs::write(folder.path().join("draws.csv"), text).unwrap();
        let output = diagnose(&folder, "draws.csv --strict --report page.html");
        let shown = String::from_utf8_lossy(&output.stdout);
        assert!(output.status.code() == Some(status) && shown.contains(said), "{setting}: {shown}");
        if status == 1 {
            assert!(
                !["chain", "trusted", "fine", "!"].iter().any(|it| shown.contains(it)),
                "{shown}"
            );
            assert!(json(&folder, "draws.csv")["parameters"][1]["rhat"].is_null());
        }
    }
}

#[test]
fn a_name_chooses_the_parts_of_a_tuple_or_a_complex_number() {
    let names = ["pair:1", "pair:2", "z.real", "z.imag", "zeta"];
    let folder = folder_with(&names.map(|name| (name, sound())));
    for (name, parts) in [("pair", &names[..2]), ("z", &names[2..4])] {
        let output = diagnose(&folder, &format!("draws.csv --json --only {name}"));
        let result: Value = serde_json::from_slice(&output.stdout).unwrap();
        let chosen = result["parameters"].as_array().unwrap().iter().map(|row| &row["name"]);
        assert!(chosen.eq(parts), "{result}");
    }
}

#[test]
fn the_report_puts_the_worst_first_and_keeps_names_as_text() {
    let name = "</svg><script>alert(\"&amp;\")</script>\u{1b}";
    let page = report(&folder_with(&[("gain", sound()), (name, unsettled())]));
    assert!(!page.contains("<script") && !page.contains('\u{1b}'));
    assert!(page.find("&amp;amp;").unwrap() < page.find("gain").unwrap());
    for part in ["</svg>", "Trace", "Density", "Ranks", "Autocorrelation"] {
        assert_eq!(page.matches(part).count(), 2, "{part}");
    }
}

#[test]
fn the_report_draws_whatever_can_be_drawn() {
    let changes: [fn(f64) -> f64; 6] =
        [|_| 0.0, f64::signum, |x| x * 4e307, |x| x * 1e-320, |x| 1.0 + x * 1e-16, f64::ln];
    for draws in [1, 3, 50] {
        let chains = autoregressive(2, 7, draws, 0.0);
        let names = ["a", "b", "c", "d", "e", "not finite"];
        let parameters: Vec<_> =
            names.into_iter().zip(changes.map(|change| mapped(&chains, change))).collect();
        assert_eq!(report(&folder_with(&parameters)).matches("</svg>").count(), 5);
    }
}

#[test]
fn the_report_stays_small() {
    let names: Vec<String> = (0..1000).map(|index| format!("x[{index}]")).collect();
    let wide: Vec<_> =
        names.iter().map(|name| (name.as_str(), autoregressive(3, 4, 100, 0.0))).collect();
    assert!(report(&folder_with(&wide)).len() < 500_000);
    assert!(report(&folder_with(&[("x", autoregressive(4, 4, 250_000, 0.9))])).len() < 50_000);
}

#[test]
#[cfg_attr(not(reference_data), ignore = "needs MICROBAYES_REFERENCE_DATA")]
fn stans_two_faulty_runs_are_flagged_and_its_sound_one_is_not() {
    let folder = TempDir::new().unwrap();
    for (files, faults) in [
        ("bern1.csv bern2.csv bern3.csv bern4.csv", &[][..]),
        (
            "mix_output.1.csv mix_output.2.csv",
            &["theta: R-hat is 1.828", "mu[2], mu[1], sigma[1]."],
        ),
        (
            "eight_schools_output.csv",
            &["7 of 1000 transitions (0.70%) were divergent", "E-BFMI is 0.26"],
        ),
    ] {
        for file in files.split(' ') {
            fs::copy(reference_file(&format!("stan/{file}")), folder.path().join(file)).unwrap();
        }
        let warnings = json(&folder, files)["warnings"].to_string();
        assert!(faults.iter().all(|fault| warnings.contains(fault)), "{warnings}");
        let status = diagnose(&folder, &format!("{files} --strict")).status;
        assert_eq!(status.code(), Some((!faults.is_empty()).into()));
    }
}

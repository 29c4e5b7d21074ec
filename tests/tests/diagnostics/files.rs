//! Draws files as samplers and people write them.

use std::cell::Cell;
use std::io::Cursor;

use microbayes_io::draws::Draws;
use microbayes_io::{Options, Result, Source};
use microbayes_tests::seeded;
use proptest::prelude::*;

fn try_read(files: &[&str]) -> Result<Draws> {
    let source = |(text, number): (&&str, _)| {
        Source::new(format!("{number}.csv"), Cursor::new((*text).to_owned()))
    };
    Draws::read(files.iter().zip(1..).map(source).collect(), &Options::default())
}

/// The parameters as text, in which NaN equals NaN.
fn shown(draws: &Draws) -> String {
    draws
        .parameters
        .iter()
        .map(|p| format!("{} {:?}", p.name, p.chains))
        .collect::<Vec<_>>()
        .join("; ")
}

#[track_caller]
fn check(files: &[&str], expected: &str) -> Draws {
    let draws = try_read(files).unwrap();
    assert_eq!(shown(&draws), expected, "{files:?}");
    draws
}

fn stan_file(settings: &str, rows: &str) -> String {
    let comments: Vec<_> = settings.split(';').map(|setting| format!("#   {setting}\n")).collect();
    format!("# stan_version_major = 2\n{}lp__,energy__,a.1\n{rows}", comments.concat())
}

#[test]
fn saved_warmup_is_dropped_with_thinning() {
    let rows = "-1,0,1\n-2,0,2\n# a remark\n-3,0,3\n-4,0,4\n# Elapsed Time: 1 seconds\n";
    let all = "lp__ [[-1.0, -2.0, -3.0, -4.0]]; a[1] [[1.0, 2.0, 3.0, 4.0]]";
    for (settings, expected) in [
        ("save_warmup = 1;num_warmup = 3", "lp__ [[-4.0]]; a[1] [[4.0]]"),
        (
            "save_warmup = true;num_warmup = 5 (Default);thin = 3",
            "lp__ [[-3.0, -4.0]]; a[1] [[3.0, 4.0]]",
        ),
        ("save_warmup = false (Default);num_warmup = 3", all),
        ("save_warmup = 0;num_warmup = 3", all),
        ("save_warmup = 1;num_warmup = 3;algorithm = fixed_param", "a[1] [[1.0, 2.0, 3.0, 4.0]]"),
    ] {
        check(&[&stan_file(settings, rows)], expected);
    }
}

#[test]
fn stan_names_get_brackets_and_the_samplers_columns_are_set_apart() {
    let text = "# max_depth = 3\nlp__,stepsize__,treedepth__,divergent__,energy__,a.2.3,z.1.real,t.1:2\n\
                -1,0.1,3,0,7,1,2,3\n-2,0.1,2,1,8,4,5,6\n";
    let draws = check(
        &[text],
        "lp__ [[-1.0, -2.0]]; a[2,3] [[1.0, 4.0]]; z[1].real [[2.0, 5.0]]; t[1]:2 [[3.0, 6.0]]",
    );
    let transitions = &draws.transitions[0];
    assert_eq!(
        (&transitions.divergent[..], &transitions.at_max_depth[..]),
        (&[false, true][..], &[true, false][..])
    );
    assert_eq!(transitions.energies, [7.0, 8.0]);
    check(&["sensor.1\n1\n2\n"], "sensor.1 [[1.0, 2.0]]");
}

#[test]
fn nan_and_infinity_are_read_in_any_case_and_sign() {
    let text = "x,y\nnan,inf\nNaN,+Inf\n-nan,-INF\n+NAN,-Infinity\nNA,1\n,2\n";
    check(&[text], "x [[NaN, NaN, NaN, NaN, NaN, NaN]]; y [[inf, inf, -inf, -inf, 1.0, 2.0]]");
}

#[test]
fn every_way_to_write_two_chains_reads_the_same() {
    for files in [
        &["a,\"b[1,2]\"\n1.5,2\n3,4\n", "\"b[1,2]\",a\n6,5\n8,7\n"][..],
        &["chain,draw,a,\"b[1,2]\"\n0,0,1.5,2\n0,1,3,4\n1,0,5,6\n1,1,7,8\n"],
        &[",chain,draw,a,\"b[1,2]\"\n0,0,0,1.5,2\n1,1,0,5,6\n2,0,1,3,4\n3,1,1,7,8"],
        &["\"\",\"a\",\"b[1,2]\",\".chain\",\".iteration\",\".draw\"\n\
           \"1\",1.5,2,1,1,1\n\"2\",3,4,1,2,2\n\"3\",5,6,2,1,3\n\"4\",7,8,2,2,4\n"],
        &[
            "\u{feff}Run 7\r\n\r\nChain;a;b[1,2];when;\r\nA;1,5;2;Mon;\r\nA;3;4;Mon;\r\n;;;;\r\nB;5;6;Tue;\r\nB;7;8;Tue;\r\n",
        ],
        &["chain\ta\tb[1,2]\n1\t1.5\t2\n1\t3\t4\nchain\ta\tb[1,2]\n2\t5\t6\n2\t7\t8\n"],
    ] {
        let draws = check(files, "a [[1.5, 3.0], [5.0, 7.0]]; b[1,2] [[2.0, 4.0], [6.0, 8.0]]");
        assert_eq!(draws.warnings, [""; 0]);
    }
}

#[test]
fn stan_files_joined_end_to_end_are_a_chain_each() {
    let file = stan_file("save_warmup = 1;num_warmup = 1", "-1,0,1\n-2,0,2\n");
    check(&[&file.repeat(2)], "lp__ [[-2.0], [-2.0]]; a[1] [[2.0], [2.0]]");
}

#[test]
fn a_row_cut_off_at_any_byte_is_left_out_and_said() {
    let last_row = "-2.5,0.5,1.25e-1";
    for cut in 1..=last_row.len() {
        let file = stan_file("num_samples = 9", &format!("-1,0,1\n-2,0,2\n{}", &last_row[..cut]));
        let draws = check(&[&file], "lp__ [[-1.0, -2.0]]; a[1] [[1.0, 2.0]]");
        assert!(draws.warnings[0].starts_with("1.csv: line 6 is cut off"), "{:?}", draws.warnings);
    }
}

#[test]
fn doubtful_files_are_read_with_a_warning() {
    for (files, warning) in [
        (&["draw,x\n1,5\n2,6\n1,7\n"][..], "does not rise at line 4"),
        (&["x,y\n1,2\n", "x,y\n"], "2.csv: it has no draws"),
        (
            &[&stan_file("method = variational", "0,0,1\n0,0,2\n")],
            "`variational` makes no Markov chain",
        ),
    ] {
        let warnings = try_read(files).unwrap().warnings;
        assert!(warnings.concat().contains(warning), "{warnings:?}");
    }
}

#[test]
fn broken_files_are_refused_with_the_place_and_the_cause() {
    for (files, message) in [
        (
            &["x,y\n1,2\n3,oops\n5,6\n"][..],
            "1.csv, line 3, column 2 (\"y\"): \"oops\" is not a number",
        ),
        (&["x,y\n1,oops\n3,4\n5,6\n"], "1.csv, line 2, column 2 (\"y\"): \"oops\" is not a number"),
        (&["x,y\n1,2\n3\n5,6\n7,8\n"], "line 3: 1 fields, where the table has 2"),
        (&["x,y\n1,2\n3,4,5\n5,6\n7,8\n"], "line 3: 3 fields"),
        (&["x,y\n1,\"1,234.5\"\n2,\"2,345.5\"\n"], "is not a plain number"),
        (&["x,y\n1,(2)\n2,(3)\n"], "is not a plain number"),
        (&["x,inf\n1,2\n3,4\n"], "give --header"),
        (&["x,x\n1,2\n"], "an earlier column means the same"),
        (&["x,y\n1,2\n", "x,z\n1,2\n"], "2.csv: the column \"y\" is only in 1.csv"),
        (&["x\n1\n", "x,z\n1,2\n"], "the column \"z\" is only in this file"),
        (&["chain,x\n1,2\n,3\n"], "does not say which chain"),
        (&["chain,draw\n1,1\n"], "no column holds the draws"),
        (&["x,y\n"], "there are no draws"),
    ] {
        let error = try_read(files).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn any_text_gives_an_error_or_whole_chains() {
    let texts = "(# stan_version_major=2\n)?\
                 ((chain|lp__|x|#thin=2|nan|[0-9]|-1.5|[,,;\"\n\n ]){1,3}[,\n]){0,25}";
    let accepted = Cell::new(0);
    proptest!(seeded(500), |(text in texts)| {
        if let Ok(draws) = try_read(&[&text]) {
            accepted.set(accepted.get() + 1);
            let lengths = |index: usize| draws.parameters[index].chains.iter().map(Vec::len).collect::<Vec<_>>();
            prop_assert_eq!(lengths(0).len(), draws.transitions.len());
            prop_assert!(!lengths(0).contains(&0));
            prop_assert!((0..draws.parameters.len()).all(|index| lengths(index) == lengths(0)));
        }
    });
    assert!(accepted.get() >= 25, "only {} texts had draws to check", accepted.get());
}

#[test]
fn arviz_marks_its_divergences() {
    let header = "mu,\"('sample_stats', 'diverging')\",\"('sample_stats', 'lp')\"";
    let draws = check(&[&format!("{header}\n1,False,7\n2,True,8\n")], "mu [[1.0, 2.0]]");
    assert_eq!(draws.transitions[0].divergent, [false, true]);
}

#[test]
fn the_chains_of_two_models_are_not_pooled() {
    let [a, b] = ["a", "b"].map(|name| format!("# model = {name}_model\nlp__,x\n1,2\n3,4\n"));
    assert!(try_read(&[&a, &b]).unwrap_err().to_string().contains("one model"));
}

#[test]
fn a_header_with_a_spare_name_never_hides_a_divergence() {
    let read = try_read(&["lp__,divergent__,x,spare\n-7,1,0.5\n-8,0,0.6\n-6,0,0.4\n"]);
    assert!(read.is_err() || read.unwrap().transitions[0].divergent == [true, false, false]);
}

#[test]
fn a_variational_file_starts_with_its_mean() {
    let file = "# stan_version_major = 2\n# method = variational\nlp__,x\n0,5\n0,1\n0,2\n";
    assert!(!check(&[file], "x [[1.0, 2.0]]").method.has_chains());
    let error = try_read(&["x\n1\n2\n", file]).unwrap_err().to_string();
    assert!(error.contains("its method is `variational`, not `sample`"), "{error}");
}

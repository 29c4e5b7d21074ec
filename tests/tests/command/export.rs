//! `microbayes export`. The harness compiles its Rust into firmware.

use microbayes::snapshot::Frame;

use crate::mixture::two_states;
use crate::support::{Desk, plane};

const FIT: &str = "mixture log.csv --columns 1,2 --components 2";

/// `fit.snap` without the command's notes.
fn snapshot(desk: &Desk) -> Vec<u8> {
    let file = desk.read("fit.snap");
    file[..file.len() - Frame::open(&file).unwrap().rest.len()].to_vec()
}

#[cfg(unix)]
fn compile(desk: &Desk) {
    let mut compiler = std::process::Command::new("cc");
    compiler.args("-std=c99 -pedantic -Wall -Wextra -Werror main.c -o main".split(' '));
    assert!(compiler.current_dir(desk.path("")).status().unwrap().success());
}

#[cfg(unix)]
#[test]
fn a_c_header_compiles_and_holds_the_snapshot_and_the_names() {
    const NAME: &str = "*/ \"µ\\ ??/";
    let desk = Desk::with(&two_states(100));
    let header = format!("\"{}\"", NAME.replace('"', "\"\""));
    desk.write("log.csv", desk.read_text("log.csv").replacen('a', &header, 1));
    desk.texts(&format!("{FIT} --precision f32 --save fit.snap"));
    desk.write("pump.h", desk.texts("export fit.snap --to c --name pump").0);
    desk.write(
        "main.c",
        r#"#include <stdio.h>
        #include "pump.h"
        #include "pump.h"
        int main(void) {
            const char *inputs[PUMP_SIZE] = PUMP_INPUTS;
            fwrite(pump_snapshot, 1, PUMP_SNAPSHOT_BYTES, stdout);
            printf("%s,%s,%d", inputs[0], inputs[1], PUMP_PARTS);
        }
        "#,
    );
    compile(&desk);

    let printed = std::process::Command::new(desk.path("main")).output().unwrap().stdout;
    assert_eq!(printed, [snapshot(&desk), format!("{NAME},b,2").into()].concat());
}

#[test]
fn a_mixture_rounded_at_export_is_the_one_that_f32_would_have_saved() {
    let desk = Desk::with(&two_states(100));
    desk.texts(&format!("{FIT} --save double.snap"));
    desk.texts(&format!("{FIT} --precision f32 --save single.snap"));
    for language in ["rust", "c"] {
        let rounded = desk.texts(&format!("export double.snap --to {language} --precision f32"));
        assert_eq!(rounded, desk.texts(&format!("export single.snap --to {language}")));
    }
    assert!(desk.texts("export double.snap --to c").1.contains("restores only f32"));
    desk.refuses("export single.snap --to rust --precision f64", "cannot be changed");
    desk.refuses("export single.snap --to c --name 9;x", "must be a letter");
    desk.refuses("export log.csv --to rust", "not a microbayes snapshot");
}

#[test]
fn a_snapshot_with_no_constants_of_its_own_is_written_as_bytes() {
    let desk = Desk::with(&two_states(100));
    desk.texts("changepoints log.csv --column a --save fit.snap");
    let rust = desk.texts("export fit.snap --to rust").0;
    let written = rust.split("0x").skip(1).map(|text| u8::from_str_radix(&text[..2], 16).unwrap());
    assert_eq!(written.collect::<Vec<_>>(), snapshot(&desk));
}

#[cfg(unix)]
#[test]
fn constants_in_c_compile_and_hold_the_prior() {
    let desk = Desk::with(&plane(100));
    desk.write("counts.csv", "n\n1\n0\n1\n1\n");
    // The sizes are written only when the library is built, and these constants need none.
    let header = include_str!("../../../crates/microbayes-c/include/microbayes.h");
    let structs = header.split("typedef struct").skip(1).filter_map(|text| {
        let (body, rest) = text.split_once('}')?;
        let name = rest.split_once(';')?.0;
        let is_needed =
            ["_prior", "_forgetting", "_settings"].iter().any(|end| name.ends_with(end));
        is_needed.then(|| format!("typedef struct{body}}}{name};\n"))
    });
    let structs = structs.collect::<String>() + "#define mbayes_remember() {0}\n";
    for (command, holds) in [
        (
            "regress log.csv --y y --x a --prior-sd 3 --noise-sd 0.1",
            "PRIOR.sd[1] == 3 && isinf(PRIOR.noise_readings)",
        ),
        ("regress log.csv --y y --x a --forget 0.99", "PRIOR_SNAPSHOT[0] == 'u'"),
        ("estimate log.csv --column y --about 6.1 --forget 0.9", "PRIOR.mean == 6.1f"),
        ("estimate log.csv --column y --about 6 --worth 2 --noise-sd 3", "PRIOR.readings == 2"),
        ("estimate counts.csv --column n --model poisson --about 2", "PRIOR.exposure == 0.5f"),
        ("estimate counts.csv --column n --model exponential --about 2", "PRIOR.time == 0.5f"),
        ("changepoints log.csv --column y --odds 50", "SETTINGS.odds == 50 && !SETTINGS.robust"),
        (
            "changepoints counts.csv --column n --model poisson --about 2",
            "PRIOR.exposure == 0.5f && (&SETTINGS)->robust",
        ),
        (
            "estimate counts.csv --column n --model bernoulli --about 0.75",
            "PRIOR.failures == 0.25f",
        ),
    ] {
        let (text, _) = desk.texts(&format!("{command} --constants c"));
        let constants = text.split_once("for firmware:\n").expect(command).1;
        let includes =
            "#include <math.h>\n#include <stdbool.h>\n#include <stddef.h>\n#include <stdint.h>\n";
        let main = format!("int main(void) {{ return !({holds}); }}\n");
        desk.write("main.c", [includes, &structs, constants, &main].concat());
        compile(&desk);
        assert!(
            std::process::Command::new(desk.path("main")).status().unwrap().success(),
            "{text}"
        );
    }
}

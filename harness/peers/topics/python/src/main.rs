//! Calls from Python. Both sides are timed in one process, which checks that their answers agree.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::process::Command;

use anyhow::{Result, ensure};
use peers_frame::{Run, Unit, workload};

const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/calls.py");
const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../..");

fn main() -> Result<()> {
    for (name, peer) in [("observe", "river"), ("kalman", "filterpy"), ("regress", "statsmodels")] {
        workload(&format!("python/{name}"), Unit::Nanoseconds, |run| compare(run, name, peer))?;
    }
    Ok(())
}

fn compare(run: &Run, name: &str, peer: &str) -> Result<()> {
    let mut build = Command::new(env!("CARGO"));
    build.args("build --release --package microbayes-py --target-dir target".split(' '));
    ensure!(build.current_dir(ROOT).status()?.success(), "the package does not build");
    let library = format!("{ROOT}/target/release/{DLL_PREFIX}microbayes_py{DLL_SUFFIX}");
    let source = format!("{ROOT}/crates/microbayes-py/python");

    let answer = run.python(SCRIPT, &[name, &source, &library])?;
    run.ours(answer.number("ours")?);
    run.peer(peer, answer.number("theirs")?);
    let others = [("robust", "ours by default"), ("filter", "its `filter()` alone")];
    let noted = |(key, what)| Some(format!("{what}: {:.0} ns", answer.number(key).ok()? * 1e9));
    let notes: Vec<_> = others.into_iter().filter_map(noted).collect();
    if !notes.is_empty() {
        run.note(notes.join("; "));
    }
    Ok(())
}

//! Running other programs.

use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::root;

/// Cargo with these words as arguments, in the project's root.
pub fn cargo(words: &str) -> Command {
    let mut command = Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    command.current_dir(root()).args(words.split_whitespace());
    // Build scripts watch these, and would run again whenever a task, not a person, calls cargo.
    for (name, _) in std::env::vars_os() {
        if name.to_str().is_some_and(|name| name.starts_with("CARGO_PKG_") || name == "OUT_DIR") {
            command.env_remove(name);
        }
    }
    command
}

/// Runs a command in sight. Its output goes to standard error, which leaves ours for results.
pub fn run(command: &mut Command) -> Result<()> {
    let status = command.stdout(std::io::stderr()).status().with_context(|| cannot_run(command))?;
    ensure!(status.success(), "`{}` failed", words(command));
    Ok(())
}

/// Runs a command out of sight and gives its output. Its errors show only if it fails.
pub fn read(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| cannot_run(command))?;
    let errors = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "`{}` failed:\n{errors}", words(command));
    Ok(String::from_utf8(output.stdout)?)
}

/// A command as a person would type it.
pub fn words(command: &Command) -> String {
    let words = [command.get_program()].into_iter().chain(command.get_args());
    words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ")
}

fn cannot_run(command: &Command) -> String {
    format!("cannot run {}", command.get_program().display())
}

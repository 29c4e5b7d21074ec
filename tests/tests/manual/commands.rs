//! Runs each `console` block as a reader would: in a shell, in order, from the repository's root.
//!
//! The lines after a command are what it prints, with `...` for any lines. A command with none need
//! only succeed. With `MICROBAYES_REDRAW` set, the pictures that the commands draw replace the manual's.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::{Command, Stdio};

use rayon::prelude::*;
use runner::root;

use crate::page::Page;

/// The commands that are themselves checks or measurements, and the task that runs each.
const RUN_ELSEWHERE: [(&str, &str); 2] =
    [("cargo install ", "newcomer"), ("cargo xtask test-all", ".ci/run")];

struct Step {
    command: String,
    printed: Vec<String>,
}

fn steps(page: &Page) -> Vec<Step> {
    let mut steps: Vec<Step> = Vec::new();
    for (_, block) in page.blocks.iter().filter(|(language, _)| language == "console") {
        for line in block.replace("\\\n", "").lines() {
            match line.strip_prefix("$ ") {
                Some(command) => steps.push(Step { command: command.into(), printed: Vec::new() }),
                None => steps.last_mut().expect(block).printed.push(line.trim_end().into()),
            }
        }
    }
    steps.retain(|step| !RUN_ELSEWHERE.iter().any(|(start, _)| step.command.starts_with(start)));
    steps
}

fn shows(shown: &[String], printed: &[&str]) -> bool {
    match shown {
        [] => printed.is_empty(),
        [first, rest @ ..] if first == "..." => {
            (0..=printed.len()).any(|at| shows(rest, &printed[at..]))
        }
        [first, rest @ ..] => printed.first() == Some(&&**first) && shows(rest, &printed[1..]),
    }
}

/// The titles, labels and legends of a picture, which unlike its pixels are the same on any processor.
fn words_in(picture: &Path) -> Vec<String> {
    let svg = fs::read_to_string(picture).unwrap_or_default();
    let texts = svg.split("<text").skip(1);
    texts.filter_map(|text| Some(text.split_once('>')?.1.split_once('<')?.0.to_owned())).collect()
}

/// What is wrong with a page, if anything.
fn fault(page: &Page) -> Option<String> {
    // Under the repository, so that `cargo` finds its workspace and its aliases.
    let folder = tempfile::tempdir_in(root().join("target")).unwrap();
    let (folder, name) = (folder.path(), page.path.display());
    for shipped in ["samples", "harness"] {
        symlink(root().join(shipped), folder.join(shipped)).unwrap();
    }
    symlink(env!("CARGO_BIN_EXE_microbayes-under-test"), folder.join("microbayes")).unwrap();
    // A block of source is saved if its first line is a comment with a file's name.
    for (_, block) in &page.blocks {
        if let Some(file) = block.lines().next().and_then(|line| line.strip_prefix("//! ")) {
            fs::write(folder.join(file), block).unwrap();
        }
    }
    for Step { command, printed: shown } in steps(page) {
        let mut shell = Command::new("sh");
        let script = format!("exec 2>&1; PATH=$PWD:$PATH; export CARGO_TERM_QUIET=true; {command}");
        let output =
            shell.args(["-c", &script]).current_dir(folder).stdin(Stdio::null()).output().unwrap();
        let printed = String::from_utf8(output.stdout).unwrap();
        let lines: Vec<_> = printed.lines().map(str::trim_end).collect();
        if !output.status.success() || !(shown.is_empty() || shows(&shown, &lines)) {
            return Some(format!("{name}: {}\n$ {command}\n{printed}", output.status));
        }
    }
    let mut pictures = page.links.iter().filter_map(|link| Some(link.split_once("pictures/")?.1));
    pictures.find_map(|picture| {
        let (drawn, shown) = (folder.join(picture), root().join("docs/pictures").join(picture));
        if std::env::var_os("MICROBAYES_REDRAW").is_some() {
            fs::copy(&drawn, &shown).unwrap();
        }
        let is_fresh = drawn.exists() && words_in(&drawn) == words_in(&shown);
        (!is_fresh).then(|| format!("{name}: {picture} is not what the page's commands draw"))
    })
}

fn run_pages(with_cargo: bool) {
    let mut pages = Page::all();
    pages.retain(|page| {
        steps(page).iter().any(|step| step.command.starts_with("cargo")) == with_cargo
    });
    assert!(pages.iter().any(|page| !steps(page).is_empty()));
    let faults: Vec<_> = pages.par_iter().filter_map(fault).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn the_pages_that_need_only_the_command_run() {
    run_pages(false);
}

#[test]
#[ignore = "needs QEMU; run by `cargo xtask test-all`"]
fn on_board_the_other_pages_run() {
    run_pages(true);
}

#[test]
fn a_page_that_shows_another_answer_is_caught() {
    let page =
        |text: &str| Page { blocks: vec![("console".into(), text.into())], ..Page::default() };
    assert!(fault(&page("$ seq \\\n  4\n1\n...\n4\n")).is_none());
    for wrong in ["$ seq 3\n1\n2\n", "$ seq 3\n...\n4\n", "$ microbayes regress none.csv --y a\n"] {
        assert!(fault(&page(wrong)).is_some(), "{wrong}");
    }
}

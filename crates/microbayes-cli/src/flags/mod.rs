//! The flags that several commands share.

mod conjugate;
mod motion;
pub(crate) mod parse;

use std::path::PathBuf;

use anyhow::Result;
use microbayes_host::Report;
use microbayes_host::input::LogFile;
use microbayes_io::{DecimalMark, Options, Separator};
use serde::Serialize;

pub(crate) use self::conjugate::ModelArgs;
pub(crate) use self::motion::MotionArgs;
use crate::output::{self, Progress, Show};

/// A log, and how to read it.
#[derive(clap::Args, Clone, Debug)]
pub(crate) struct LogArgs {
    /// The log: a table, labelled lines or JSON Lines, or - for standard input
    #[arg(value_name = "LOG")]
    pub(crate) path: PathBuf,
    /// A value that stands for "no reading", besides an empty cell, NaN and NA; may be repeated
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true, help_heading = READING)]
    missing: Vec<String>,
    /// The form of dates and times, such as '%d/%m/%Y %H:%M' [default: found from the first lines]
    #[arg(long, value_name = "FORMAT", help_heading = READING)]
    time_format: Option<String>,
    /// The ISO time from which to count seconds [default: the first, or that of the snapshot]
    #[arg(long, value_name = "TIME", help_heading = READING)]
    time_origin: Option<String>,
    #[command(flatten)]
    layout: LayoutArgs,
    /// Count a broken row and carry on, rather than stop at it
    #[arg(long, help_heading = READING)]
    pub(crate) skip_broken: bool,
}

/// How a table is laid out, for when its first lines mislead.
#[derive(clap::Args, Clone, Debug)]
pub(crate) struct LayoutArgs {
    /// What stands between cells [default: found from the first lines]
    #[arg(long, help_heading = READING, value_parser = parse::choice([
        ("comma", Separator::Comma),
        ("semicolon", Separator::Semicolon),
        ("tab", Separator::Tab),
        ("space", Separator::Space),
    ]))]
    separator: Option<Separator>,
    /// What stands before decimals [default: found from the first lines]
    #[arg(long, value_name = "MARK", help_heading = READING, value_parser = parse::choice([
        ("point", DecimalMark::Point),
        ("comma", DecimalMark::Comma),
    ]))]
    decimal: Option<DecimalMark>,
    /// The first row holds the names of the columns, even if they are numbers
    #[arg(long, help_heading = READING)]
    header: bool,
    /// The first row is data; choose columns by number, from 1
    #[arg(long, conflicts_with = "header", help_heading = READING)]
    no_header: bool,
    /// Pass over this many lines at the top
    #[arg(long, value_name = "N", help_heading = READING)]
    skip_lines: Option<u64>,
    /// The encoding of the text, such as windows-1252 [default: UTF-8, or marked UTF-16]
    #[arg(long, value_name = "NAME", help_heading = READING)]
    encoding: Option<String>,
}

impl LayoutArgs {
    /// The reader's options.
    pub(crate) fn options(&self) -> Options {
        Options {
            separator: self.separator,
            decimal_mark: self.decimal,
            header: (self.header || self.no_header).then_some(self.header),
            skip_lines: self.skip_lines,
            encoding: self.encoding.clone(),
            ..Options::default()
        }
    }
}

pub(crate) const READING: &str = "Reading the log";

impl LogArgs {
    /// The log. At a terminal, a bar shows how much of it has been read.
    pub(crate) fn input(&self) -> LogFile {
        let options = Options {
            missing: self.missing.clone(),
            time_format: self.time_format.clone(),
            time_origin: self.time_origin.clone(),
            skip_broken: self.skip_broken,
            ..self.layout.options()
        };
        LogFile::new(self.path.clone(), options, Progress::of_reading).opened_by(crate::live::open)
    }
}

/// The language of source for firmware.
#[derive(clap::ValueEnum, Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Language {
    Rust,
    C,
}

/// Whether the result is for a person or a script.
#[derive(clap::Args, Clone, Copy, Debug)]
pub struct Format {
    /// Print one JSON value instead of a table
    #[arg(long)]
    pub json: bool,
}

impl Format {
    /// Prints a report on standard output. In JSON, a number that is not finite is `null`.
    ///
    /// # Errors
    /// If standard output cannot be written.
    pub fn print(self, report: &(impl Serialize + Show)) -> Result<()> {
        if self.json {
            output::print(serde_json::to_string_pretty(report)? + "\n")
        } else {
            output::print(std::fmt::from_fn(|f| report.show(f)))
        }
    }

    /// A state that says nothing yet is still a sound state, so it is shown with a warning.
    pub(crate) fn print_report(self, report: &Report) -> Result<()> {
        report.description.why_unknown.iter().for_each(output::warn);
        self.print(report)
    }
}

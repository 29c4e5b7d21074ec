//! `microbayes export`.

use std::path::PathBuf;

use anyhow::Result;
use microbayes_host::{Message, Precision, SnapshotFile, export};

use crate::flags::{Language, parse};
use crate::output;

/// Print a snapshot as source code for firmware
#[derive(clap::Args)]
#[command(after_help = "Example:\n  microbayes export pump.snap --to rust > src/pump.rs")]
pub(crate) struct Args {
    /// A snapshot or a dump of flash that starts with one, or - for standard input
    snapshot: PathBuf,
    /// The language: a module of constants, or a header with the bytes for the C library
    #[arg(long)]
    to: Language,
    /// What the names in a C header start with, so that a program can have several
    #[arg(long, value_parser = identifier, default_value = "model")]
    name: String,
    /// Round a mixture that was saved in f64 to this float [default: that of the snapshot]
    #[arg(long, value_parser = parse::precision())]
    precision: Option<Precision>,
}

fn identifier(text: &str) -> Result<String, &'static str> {
    let is_valid = text.starts_with(|first: char| first.is_ascii_alphabetic())
        && text.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    is_valid.then(|| text.to_owned()).ok_or("it must be a letter, then letters, digits or _")
}

pub(crate) fn main(args: &Args) -> Result<()> {
    let file = SnapshotFile::read(&args.snapshot)?;
    output::print(output::telling(|messages| args.source(&file, messages))?)
}

impl Args {
    pub(crate) fn source(
        &self,
        file: &SnapshotFile,
        messages: &mut Vec<Message>,
    ) -> Result<String> {
        let language = match self.to {
            Language::Rust => export::Language::Rust,
            Language::C => export::Language::C { prefix: &self.name },
        };
        export::source(file, language, self.precision, messages)
    }
}

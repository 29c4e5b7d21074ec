//! `microbayes export`: a snapshot as source code.
//!
//! A user's text, such as a column's name, goes only into string literals, and never into a comment.

mod c;
mod rust;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use microbayes::snapshot::Model;
use microbayes_em::mixture::rounded;

use super::inspect::is_conjugate;
use super::{Status, changepoints, estimate, mixture, regress};
use crate::flags::Precision;
use crate::output;
use crate::saved::{self, Saved};

/// Print a snapshot as source code for firmware
#[derive(clap::Args)]
#[command(after_help = "Example:\n  microbayes export pump.snap --to rust > src/pump.rs")]
pub(crate) struct Args {
    /// A snapshot or a dump of flash that starts with one, or - for standard input
    snapshot: PathBuf,
    /// The language
    #[arg(long)]
    to: Language,
    /// What the names in a C header start with, so that a program can have several
    #[arg(long, value_parser = identifier, default_value = "model")]
    name: String,
    /// Round a mixture that was saved in f64 to this float [default: that of the snapshot]
    #[arg(long)]
    precision: Option<Precision>,
}

#[derive(clap::ValueEnum, Clone, Copy)]
enum Language {
    /// A module of constants
    Rust,
    /// A header with the snapshot's bytes, for the C library to restore
    C,
}

fn identifier(text: &str) -> Result<String, &'static str> {
    let is_valid = text.starts_with(|first: char| first.is_ascii_alphabetic())
        && text.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    is_valid.then(|| text.to_owned()).ok_or("it must be a letter, then letters, digits or _")
}

pub(super) fn main(args: &Args) -> Result<Status> {
    let mut saved = Saved::read(&args.snapshot)?;
    let names = input_names(&saved)?;
    if args.precision.is_some_and(|precision| precision != saved.precision()) {
        saved = in_f32(&saved, &names)?;
    }
    output::print(match args.to {
        Language::Rust => rust::module(&saved, &names)?,
        Language::C => c::header(&saved, &names, &args.name),
    })?;
    Ok(Status::Done)
}

/// What each of the model's inputs is, in order. A state that cannot be restored is refused.
fn input_names(saved: &Saved) -> Result<Vec<String>> {
    let (model, is_f32) = (saved.layout().model, saved.precision() == Precision::F32);
    ensure!(model != Model::NOTES, "{}: it holds only notes, and no estimator", saved.name());
    match model {
        Model::MIXTURE if is_f32 => mixture::load::<f32>(saved).map(drop),
        Model::MIXTURE => mixture::load::<f64>(saved).map(drop),
        Model::REGRESSION if is_f32 => regress::load::<f32>(saved).map(drop),
        Model::REGRESSION => regress::load::<f64>(saved).map(drop),
        Model::CHANGE_POINTS => changepoints::check(saved),
        _ if is_conjugate(model) => estimate::estimates(saved).map(drop),
        _ => Ok(()),
    }?;
    match model {
        Model::MIXTURE => Ok(mixture::Notes::of(saved)?.columns),
        Model::REGRESSION => regress::feature_names(saved),
        _ => Ok(Vec::new()),
    }
}

fn in_f32(saved: &Saved, names: &[String]) -> Result<Saved> {
    let (file, layout) = (saved.name(), saved.layout());
    ensure!(
        layout.model == Model::MIXTURE && saved.precision() == Precision::F64,
        "{file} holds {layout}, whose float cannot be changed: save it anew with that --precision"
    );
    let scorer = mixture::explain(file, names, rounded::<f32>(&mixture::load(saved)?))?;
    Saved::new(file, &saved::bytes_of(&scorer)?)
}

/// The elements of an array, `per_line` to a line, each line indented and ending in a comma.
fn lines<V>(
    values: &[V],
    per_line: usize,
    indent: usize,
    literal: impl Fn(&V) -> String,
) -> String {
    let line = |values: &[V]| {
        let literals: Vec<String> = values.iter().map(&literal).collect();
        format!("{:indent$}{},\n", "", literals.join(", "))
    };
    values.chunks(per_line).map(line).collect()
}

fn byte_lines(bytes: &[u8]) -> String {
    lines(bytes, 16, 4, |byte| format!("{byte:#04x}"))
}

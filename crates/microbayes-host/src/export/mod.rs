//! A snapshot as source code for firmware.
//!
//! A user's text, such as a column's name, goes only into string literals, and never into a comment.

mod c;
pub(crate) mod c_constants;
mod calibration;
pub(crate) mod rust;

use anyhow::{Result, bail};
use microbayes::snapshot::Model;

use crate::{Contents, Message, Precision, SnapshotFile};

/// What to write.
#[derive(Clone, Copy, Debug)]
pub enum Language<'a> {
    /// A module of constants.
    Rust,
    /// A header with the snapshot's bytes, for the C library to restore.
    C {
        /// What its names start with.
        prefix: &'a str,
    },
}

/// The source for a snapshot. A `precision` can round a mixture that was saved in `f64`.
///
/// # Errors
/// For a state that cannot be restored, or whose float cannot be changed.
pub fn source(
    file: &SnapshotFile,
    language: Language,
    precision: Option<Precision>,
    messages: &mut Vec<Message>,
) -> Result<String> {
    let (mut contents, mut file) = (crate::open(file)?, file.clone());
    match (&mut contents, precision.filter(|&asked| asked != file.precision())) {
        // A device saves only its own form, and the source should serve either.
        (Contents::Streaming(fit), None) if file.is_robust() => {
            file = SnapshotFile::new(file.name(), &fit.estimator().snapshot()?)?;
        }
        (_, None) => {}
        (Contents::Mixture(mixture), Some(Precision::F32)) => {
            mixture.round_to_f32(file.name())?;
            file = SnapshotFile::new(file.name(), &mixture.save()?)?;
        }
        _ => bail!(
            "{} holds {}, whose float cannot be changed: save it anew with that --precision",
            file.name(),
            file.layout()
        ),
    }
    let names = match &contents {
        Contents::Streaming(fit) => fit.estimator().input_names(),
        Contents::Mixture(mixture) => mixture.columns().to_vec(),
        Contents::Opaque(_) => Vec::new(),
    };
    if let Language::C { prefix } = language {
        if let Contents::Mixture(mixture) = &contents
            && let Some(parts) = mixture.parts()?
        {
            let [mixture, filter] = parts.map(|bytes| SnapshotFile::new(file.name(), &bytes));
            let filter = c::header(&filter?, &[], &format!("{prefix}_markov"), "", &mut Vec::new());
            return Ok(format!("{}\n{filter}", c::header(&mixture?, &names, prefix, "", messages)));
        }
        let model = file.layout().model;
        let plain = match &contents {
            Contents::Streaming(fit)
                if model == Model::REGRESSION
                    || crate::regression::sums::MODELS.contains(&model) =>
            {
                calibration::plain_c(&fit.estimator().describe(), names.len(), prefix)
            }
            _ => None,
        };
        return Ok(c::header(&file, &names, prefix, &plain.unwrap_or_default(), messages));
    }
    let items = match &contents {
        Contents::Streaming(fit) => fit.estimator().rust_items(messages),
        Contents::Mixture(mixture) => mixture.rust_items()?,
        Contents::Opaque(_) => Vec::new(),
    };
    Ok(rust::module(&file, items, &names))
}

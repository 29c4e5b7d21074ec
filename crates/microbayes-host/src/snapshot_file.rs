//! Snapshot files: an estimator's own bytes, then the host's notes on it, such as column names.
//!
//! A device ignores the notes, and its own snapshots have none.

use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use microbayes::Real;
use microbayes::robust::inner_model;
use microbayes::snapshot::{self, FRAME_BYTES, Frame, Layout, Model, Snapshot, Writer};
use microbayes_io::Source;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Precision;

/// Far above any snapshot, and enough for a dump of a large flash chip.
const MAX_FILE_BYTES: u64 = 64 << 20;

/// A snapshot whose header and CRC are sound.
#[derive(Clone, Debug)]
pub struct SnapshotFile {
    name: String,
    /// In a robust estimator, that of the exact one inside.
    layout: Layout,
    is_robust: bool,
    bytes: Vec<u8>,
    notes: Option<Vec<u8>>,
}

impl SnapshotFile {
    /// Reads a file, or standard input for `-`.
    ///
    /// # Errors
    /// If it cannot be read, or as [`new`](Self::new).
    pub fn read(path: &Path) -> Result<Self> {
        let source = Source::open(path)?;
        let name = source.name().to_owned();
        let mut bytes = Vec::new();
        source.take(MAX_FILE_BYTES).read_to_end(&mut bytes).context(name.clone())?;
        Self::new(&name, &bytes)
    }

    /// Checks the snapshot at the start of `bytes`, and the notes after it if there are any.
    ///
    /// # Errors
    /// If either is damaged.
    pub fn new(name: &str, bytes: &[u8]) -> Result<Self> {
        let mut frame = Frame::open(bytes).context(name.to_owned())?;
        let mut layout = frame.layout;
        if layout.model == Model::ROBUST {
            layout.model = inner_model(bytes).context(name.to_owned())?;
        } else if inner_model(frame.rest) == Ok(layout.model) {
            // The exact estimator is then only a copy, for firmware that has no robust form.
            let robust = Frame::open(frame.rest)?;
            if robust.layout == (Layout { model: Model::ROBUST, ..layout }) {
                frame = robust;
            }
        }
        let is_robust = frame.layout.model == Model::ROBUST;
        let needs_none = matches!(layout.model, Model::NOTES | Model::COUNT)
            || crate::regression::sums::MODELS.contains(&layout.model);
        let has_float = needs_none || matches!(layout.float_bits, 32 | 64);
        ensure!(has_float, "{name}: there is no float of {} bits", layout.float_bits);
        // In a dump of flash, what follows may be blank, other data or another snapshot.
        let notes = match Frame::open(frame.rest) {
            Ok(next) => next.notes().ok().map(<[u8]>::to_vec),
            Err(snapshot::Error::NotASnapshot) if is_damaged(frame.rest) => {
                bail!("{name}: what follows the estimator is damaged")
            }
            Err(snapshot::Error::Erased | snapshot::Error::NotASnapshot) => None,
            Err(_) if frame.rest.is_empty() => None,
            Err(cause) => return Err(cause).context(format!("{name}, after the estimator")),
        };
        let bytes = bytes[..bytes.len() - frame.rest.len()].to_vec();
        Ok(Self { name: name.to_owned(), layout, is_robust, bytes, notes })
    }

    /// The file's name, for messages.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The model, its sizes and its float.
    pub fn layout(&self) -> Layout {
        self.layout
    }

    /// Whether the estimator is in the robust form.
    pub fn is_robust(&self) -> bool {
        self.is_robust
    }

    /// What it holds, in words.
    pub(crate) fn subject(&self) -> String {
        format!("{}{}", self.layout, if self.is_robust { " in the robust form" } else { "" })
    }

    /// The estimator's float.
    pub fn precision(&self) -> Precision {
        match self.layout.float_bits {
            0 => Precision::Int,
            32 => Precision::F32,
            _ => Precision::F64,
        }
    }

    /// The estimator's snapshot, without the notes.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Tells states apart. The snapshot's own 32 bits would collide in a large fleet.
    pub(crate) fn checksum(&self) -> u64 {
        crc::Crc::<u64>::new(&crc::CRC_64_XZ).checksum(&self.bytes)
    }

    /// Refuses a snapshot of another model.
    pub(crate) fn expect(&self, model: Model) -> Result<()> {
        let (name, layout) = (&self.name, self.layout);
        ensure!(layout.model == model, "{name} holds {layout}, not {model}");
        Ok(())
    }

    /// Puts the file's name on an error.
    pub(crate) fn check<V>(&self, result: Result<V, impl std::fmt::Display>) -> Result<V> {
        result.map_err(|cause| anyhow!("{}: {cause}", self.name))
    }

    /// Refuses a setting that asks for something else than the snapshot has.
    pub(crate) fn agree<V: PartialEq>(&self, flag: &str, asked: Option<V>, has: &V) -> Result<()> {
        ensure!(
            asked.is_none_or(|asked| asked == *has),
            "{} was not made with this {flag}: leave it out",
            self.name
        );
        Ok(())
    }

    /// The notes that [`with_notes`] added. A device's snapshot has none.
    pub(crate) fn notes<N: DeserializeOwned>(&self) -> Result<Option<N>> {
        let notes = self.notes.as_deref().map(serde_json::from_slice).transpose();
        notes.with_context(|| format!("{}: its notes are not those of this command", self.name))
    }
}

/// Whether `bytes` would be sound notes, or a robust estimator, but for the magic bytes with which
/// they start.
fn is_damaged(bytes: &[u8]) -> bool {
    const MAGIC_BYTES: usize = 4;
    let mut buffer = [0; FRAME_BYTES];
    let Ok(empty) = snapshot::save_notes(&[], &mut buffer) else { return false };
    let mended = [&empty[..MAGIC_BYTES], bytes.get(MAGIC_BYTES..).unwrap_or_default()].concat();
    Frame::open(&mended)
        .is_ok_and(|frame| frame.notes().is_ok() || frame.layout.model == Model::ROBUST)
}

/// The snapshot of an estimator.
///
/// # Errors
/// If its state cannot be encoded.
pub fn bytes_of<S: Snapshot>(estimator: &S) -> Result<Vec<u8>> {
    Ok(estimator.save(&mut vec![0; S::MAX_BYTES])?.to_vec())
}

/// An estimator's `snapshot`, and `notes` after it.
pub(crate) fn with_notes(snapshot: &[u8], notes: &impl Serialize) -> Result<Vec<u8>> {
    let notes = serde_json::to_vec(notes)?;
    let mut buffer = vec![0; notes.len() + FRAME_BYTES];
    Ok([snapshot, snapshot::save_notes(&notes, &mut buffer)?].concat())
}

/// The fields of an estimator's state, a word each, as a board reads them for a replay.
pub(crate) fn state_words(estimator: &impl Snapshot) -> Vec<u64> {
    let mut words = Words(Vec::new());
    estimator.write_state(&mut words);
    words.0
}

struct Words(Vec<u64>);

impl Writer for Words {
    fn integer(&mut self, value: u64) {
        self.0.push(value);
    }

    fn float<T: Real>(&mut self, value: T) {
        self.integer(value.to_bits());
    }
}

//! Plots as SVG. A command gathers [`Series`] as it streams, and describes its [`Panel`]s.
//!
//! Neither the memory nor the size of the file grows with the log.

mod axis;
mod draw;
mod panel;
mod series;
mod thinned;

use std::path::Path;

use anyhow::Result;

pub(crate) use self::draw::svg;
pub(crate) use self::panel::{Ink, Mark, POINTS_ACROSS, Panel, Point};
pub(crate) use self::series::{Forecasts, Series};
pub(crate) use self::thinned::Thinned;
use crate::output::OutputFile;

/// A figure's title: what it shows, and the name of the log without its folders.
pub(crate) fn title(subject: &str, file: &str) -> String {
    format!("{subject} in {}", Path::new(file).file_name().unwrap_or_default().display())
}

/// Replaces `file` with a figure. Each of the `rows` has its panels side by side.
pub(crate) fn save(file: OutputFile, title: &str, rows: &[Vec<Panel>]) -> Result<()> {
    file.replace_with(svg(title, rows)?.as_bytes())
}

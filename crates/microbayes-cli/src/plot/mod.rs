//! Plots as SVG. A command gathers [`Series`] as it streams, and describes its [`Panel`]s.
//!
//! Neither the memory nor the size of the file grows with the log.

mod axis;
mod draw;
mod panel;
mod series;
mod thinned;

use std::path::Path;

pub(crate) use self::draw::svg;
pub(crate) use self::panel::{Ink, Mark, POINTS_ACROSS, Panel, Point};
pub(crate) use self::series::{Forecasts, Series};
pub(crate) use self::thinned::Thinned;

/// A figure's title: what it shows, and the name of the log without its folders.
pub(crate) fn title(subject: &str, file: &str) -> String {
    format!("{subject} in {}", Path::new(file).file_name().unwrap_or_default().display())
}

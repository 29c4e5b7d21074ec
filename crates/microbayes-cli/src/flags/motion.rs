//! The flags of the commands that run a Kalman filter.

use std::path::PathBuf;

use microbayes_host::Literal;
use microbayes_host::state_space::{Drifts, Motion};

const MOTION: &str = "States that move";

#[derive(clap::Args, Clone, Debug)]
pub(crate) struct MotionArgs {
    /// The sd of each state's change over one unit of time, in order; or auto, to learn them
    #[arg(long, value_name = "auto|SD,...", value_parser = drifts, help_heading = MOTION)]
    drift: Option<Drifts>,
    /// The column with each row's time [default: each row is one unit after the last]
    #[arg(long, value_name = "COL", help_heading = MOTION)]
    time: Option<String>,
    /// Write each row's states given the whole log, of at most 10 million rows times states
    #[arg(long, value_name = "FILE.csv", help_heading = MOTION)]
    pub(crate) smooth: Option<PathBuf>,
}

impl MotionArgs {
    pub(crate) fn options(&self) -> Motion {
        let drifts = self.drift.clone().unwrap_or_default();
        Motion { time: self.time.clone(), drifts, smooth: self.smooth.is_some() }
    }

    pub(crate) fn has_drift(&self) -> bool {
        self.drift.is_some()
    }

    /// Whether a flag was given that means nothing without drift.
    pub(crate) fn needs_drift(&self) -> bool {
        self.time.is_some() || self.smooth.is_some()
    }
}

fn drifts(text: &str) -> Result<Drifts, &'static str> {
    if text == "auto" {
        return Ok(Drifts::Learned);
    }
    let is_sd = |sd: &Literal| sd.double >= 0.0 && sd.double.is_finite();
    let sds = text.split(',').map(|sd| sd.trim().parse().ok().filter(is_sd));
    sds.collect::<Option<_>>()
        .map(Drifts::Given)
        .ok_or("it must be auto, or numbers that are zero or more")
}

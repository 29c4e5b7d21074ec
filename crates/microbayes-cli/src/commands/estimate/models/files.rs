//! The files that a run writes.

use std::path::Path;

use anyhow::Result;

use crate::flags::{EstimatorArgs, LogArgs};
use crate::output::OutputFile;

/// The files of `--save`, `--plot` and `--predictions`.
pub(crate) struct Files {
    pub(crate) save: Option<OutputFile>,
    pub(crate) plot: Option<OutputFile>,
    pub(crate) predictions: Option<OutputFile>,
}

impl Files {
    /// Opens them before the work, so that a bad path costs no time.
    pub(crate) fn open(
        estimator: &EstimatorArgs,
        log: &LogArgs,
        plot: Option<&Path>,
        predictions: Option<&Path>,
    ) -> Result<Self> {
        let (mut outputs, save) = estimator.outputs(log)?;
        let plot = outputs.create_if(plot)?;
        Ok(Self { save, plot, predictions: outputs.create_if(predictions)? })
    }
}

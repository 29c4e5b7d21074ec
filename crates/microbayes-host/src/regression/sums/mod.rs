//! A regression by the core's exact integer sums.

mod learner;
mod sized;
mod units;

use anyhow::{Result, ensure};
use microbayes::snapshot::Model;

use self::learner::Summer;
use self::units::Units;
use super::Options;
use super::features::Features;
use crate::{Estimator, Setup, SnapshotFile, Start, Started};

/// The models of their snapshots.
pub(crate) const MODELS: [Model; 3] = [Model::SUMS_16, Model::SUMS_24, Model::SUMS_STEPPED];

/// Starts sums in the units that suit the log, or carries on with those of a snapshot.
pub(super) fn start<'a>(options: &Options, setup: &mut Setup<'a, '_>) -> Result<Started<'a>> {
    let shared = setup.options;
    for (flag, is_given) in [
        ("--prior", matches!(shared.start, Start::Prior(_))),
        ("--forget", shared.forget.is_some()),
        ("--prior-sd", options.prior_sd.is_some()),
        ("--noise-sd", options.noise_sd.is_some()),
        ("--feature-noise", !options.feature_noise.is_empty()),
        ("--gate", options.gate.is_some()),
        ("--tune", options.tune),
        ("--no-intercept", options.no_intercept),
    ] {
        ensure!(!is_given, "{flag} does not go with integer sums, which are plain least squares");
    }
    let (saved, saved_features) = match shared.start.file().map(Summer::open).transpose()? {
        Some(Summer { sums, features, .. }) => (Some(sums), features),
        None => (None, None),
    };
    let mut features = Features::new(options, saved_features.as_ref())?;
    sized::require_size(features.len())?;
    let sums = match saved {
        Some(sums) => sums,
        None => sized::empty(&Units::suiting(&features, setup.open(&features.columns(), true)?)?)?,
    };
    let (theirs, ours) = (sums.units().powers.len(), features.len());
    ensure!(theirs == ours, "the snapshot has {theirs} features, and the flags give {ours}");
    let table = setup.open(&features.columns(), false)?;
    features.name_after(&table)?;
    if let Some((theirs, file)) = saved_features.zip(shared.start.file()) {
        features.check_continues(&theirs, file.name(), setup.messages)?;
    }
    Ok(Started { table, learner: Box::new(Summer::new(sums, Some(features))), reference: None })
}

pub(crate) fn open(file: &SnapshotFile) -> Result<Box<dyn Estimator>> {
    Ok(Box::new(Summer::open(file)?))
}

//! What the device learns: the sensor's calibration, and whether the sensor has changed.

use microbayes::changepoint::{Change, Detector, Settings};
use microbayes::conjugate::NormalMeanPrior;
use microbayes::distribution::Interval;
use microbayes::prelude::*;
use microbayes::regression::{Config, Noise, Prior};
use microbayes::robust::Guarded;
use microbayes::{Result, snapshot};

use crate::board::Reading;

/// The data sheet: degrees = -40 + 0.05 counts, give or take.
static CALIBRATION: Guarded<Line> = Guarded::new(Config {
    prior: Prior::diagonal([-40.0, 0.05], [10.0, 0.01], Noise::learned(0.2, 5.0)),
    forgetting: Forgetting::window(200),
});

type Line = Config<f32, 2>;
type Calibration = Robust<Line, &'static Guarded<Line>>;
type Changes = Detector<NormalMeanPrior<f32>, 4>;

/// A change may move the errors by some five times their usual size.
const NO_CHANGES: Changes =
    Detector::deferred(NormalMeanPrior::new(0.0, 5.0, 1.0), Settings::DEFAULT);

/// The detector sees an error as this many sds at most, so that one glitch cannot pass for a change.
const LARGEST_ERROR: f32 = 4.0;

pub struct Estimators {
    /// The number of the next reading.
    pub next: u32,
    calibration: Calibration,
    /// Watches the calibration's errors over their scale, which are 0 ± 1 while all is well.
    changes: Changes,
}

impl Estimators {
    pub const MAX_BYTES: usize = 4 + Calibration::MAX_BYTES + Changes::MAX_BYTES;

    pub const fn new() -> Self {
        Self { next: 0, calibration: Calibration::borrowing(&CALIBRATION), changes: NO_CHANGES }
    }

    pub fn observe(&mut self, reading: &Reading) -> Result<Option<Change<f32>>> {
        self.next = reading.number + 1;
        let features = [1.0, reading.counts];
        let expected = self.calibration.predictive(&features)?;
        let learned = self.calibration.observe(&features, reading.reference);

        // The detector sees refused readings too, since a change begins with those.
        let error = (reading.reference - expected.location()) / expected.scale();
        let Some(change) = self.changes.observe(error.clamp(-LARGEST_ERROR, LARGEST_ERROR))? else {
            return learned.map(|()| None);
        };
        // The old calibration is of no more use than the data sheet.
        self.calibration.restart()?;
        self.changes = NO_CHANGES;
        Ok(Some(change))
    }

    /// The 95% interval of the temperature.
    pub fn calibrated(&self, counts: f32) -> Result<Interval<f32>> {
        self.calibration.predictive(&[1.0, counts])?.interval(0.95)
    }

    /// Everything in one item, so that the parts and the reading's number can never disagree.
    pub fn save<'a>(&self, buffer: &'a mut [u8; Self::MAX_BYTES]) -> snapshot::Result<&'a [u8]> {
        buffer[..4].copy_from_slice(&self.next.to_le_bytes());
        let mut length = 4;
        length += self.calibration.save(&mut buffer[length..])?.len();
        length += self.changes.save(&mut buffer[length..])?.len();
        Ok(&buffer[..length])
    }

    pub fn from_saved(bytes: &[u8]) -> snapshot::Result<Self> {
        let (next, snapshots) = bytes.split_first_chunk().ok_or(snapshot::Error::Truncated)?;
        let mut estimators = Self { next: u32::from_le_bytes(*next), ..Self::new() };
        estimators.calibration.restore(snapshots)?;
        estimators.changes.restore(snapshot::Frame::open(snapshots)?.rest)?;
        Ok(estimators)
    }

    /// A hash of the whole state (FNV-1a), by which the log shows that nothing was lost.
    pub fn digest(&self) -> u32 {
        let mix = |hash: u32, &byte: &u8| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
        self.save(&mut [0; Self::MAX_BYTES]).map_or(0, |bytes| bytes.iter().fold(0x811c_9dc5, mix))
    }
}

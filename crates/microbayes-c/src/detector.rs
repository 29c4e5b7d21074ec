//! Change points, in a sensor's signal or over any of the conjugate models.

use microbayes::changepoint::{Change, Detector, Segment, Settings, Signal, Trend};
use microbayes::snapshot::Snapshot;

use crate::boundary::{give, input, output};
use crate::estimator::{mbayes_forgetting, mbayes_remember};
use crate::status::Result;
use crate::storage::Storage;

size!(MBAYES_HYPOTHESES = 16);

/// What a detector expects of changes. Start from `mbayes_detector_defaults()`.
#[repr(C)]
pub struct mbayes_detector_settings {
    /// The readings expected between changes: at least 2.
    mean_run: u32,
    /// A change is confirmed once the odds on it are this many to one.
    odds: u32,
    /// No change is confirmed before it has this many readings.
    delay: u32,
    /// One reading in this many is a glitch, and is not learned. With 0, a spike is a change.
    glitch_every: u32,
    /// Lets the parameters drift within a segment.
    forgetting: mbayes_forgetting,
    /// Allows for counts that clump, and faults that come in bursts.
    robust: bool,
}

impl mbayes_detector_settings {
    pub(crate) fn detector<S: Segment<Scalar = f32>>(
        &self,
        prior: S,
    ) -> Result<Detector<S, MBAYES_HYPOTHESES>> {
        let Self { mean_run, odds, delay, glitch_every, forgetting, robust } = *self;
        let glitch_every = (glitch_every > 0).then_some(glitch_every);
        let settings =
            Settings { mean_run, odds, delay, glitch_every, forgetting: forgetting.get()? };
        let detector = Detector::with_settings(prior, settings)?;
        Ok(if robust { detector.robust() } else { detector })
    }
}

/// The default settings of a detector.
#[unsafe(no_mangle)]
pub extern "C" fn mbayes_detector_defaults() -> mbayes_detector_settings {
    let Settings { mean_run, odds, delay, glitch_every, .. } = Settings::<f32>::DEFAULT;
    let glitch_every = glitch_every.unwrap_or(0);
    mbayes_detector_settings {
        mean_run,
        odds,
        delay,
        glitch_every,
        forgetting: mbayes_remember(),
        robust: false,
    }
}

/// The start of a new segment, if `found`. Otherwise all zeros.
#[derive(Default)]
#[repr(C)]
pub struct mbayes_change {
    /// The number of its first reading, from 0. Refused readings have no number.
    start: u64,
    /// The readings taken from that one on.
    delay: u64,
    /// The probability that there has been a change since the last that was confirmed.
    probability: f32,
    found: bool,
}

impl From<Option<Change<f32>>> for mbayes_change {
    #[inline(always)]
    fn from(change: Option<Change<f32>>) -> Self {
        change.map_or_else(Self::default, |Change { start, delay, probability }| Self {
            start,
            delay,
            probability,
            found: true,
        })
    }
}

macro_rules! detector {
    ($name:ident, id $id:expr, $prior:ident($family:ident), $reading:ident, $posterior:ident) => {
        storage! {
            /// Finds change points, keeping `MBAYES_HYPOTHESES` hypotheses.
            $name(Detector<$family<f32>, MBAYES_HYPOTHESES>) in u64, id $id
        }

        pastey::paste! { export! {
            /// Starts with a proper prior, which says what a new segment may be like.
            fn [<$name _init>](
                detector: *mut $name,
                sizeof_detector: usize,
                prior: *const $prior,
                settings: *const mbayes_detector_settings,
            ) {
                let new = input(settings)?.detector(input(prior)?.get())?;
                $name::start(detector, sizeof_detector, new)
            }

            /// What is known of the current segment's parameters.
            fn [<$name _posterior>](detector: *const $name, posterior: *mut $posterior) {
                $posterior::receive(posterior, $name::get(detector)?.posterior()?)
            }
        }}

        any_detector!($name, $reading);
    };
}

/// What does not depend on the model of a segment.
macro_rules! any_detector {
    ($name:ident, $reading:ident) => {
        pastey::paste! { export! {
            /// Learns from one reading, and gives the change that it confirms, if any.
            fn [<$name _observe>](
                detector: *mut $name,
                reading: $reading,
                change: *mut mbayes_change,
            ) {
                output(change)?.write($name::get_mut(detector)?.observe(reading)?.into());
                Ok(())
            }

            /// The most probable number of readings in the current segment.
            fn [<$name _run_length>](detector: *const $name, readings: *mut u64) {
                give(readings, $name::get(detector)?.run_length()?)
            }

            /// The probability that a new segment started within the last `readings`.
            fn [<$name _change_probability>](
                detector: *const $name,
                readings: u64,
                probability: *mut f32,
            ) {
                give(probability, $name::get(detector)?.change_probability(readings))
            }
        }}

        snapshots!($name);
    };
}

storage! {
    /// Finds changes in a level that may slope or wander, in any unit and any kind of noise.
    mbayes_signal_detector(Detector<Signal<f32>, MBAYES_HYPOTHESES>) in u64, id 0x710
}

/// Where a signal is heading.
#[repr(C)]
pub struct mbayes_trend {
    /// What the next reading would be without new noise.
    level: f32,
    /// The standard deviation of that estimate.
    level_sd: f32,
    /// What the level gains at each reading.
    slope: f32,
    /// The standard deviation of the noise that is new in each reading.
    noise_sd: f32,
}

export! {
    /// Starts with no prior.
    fn mbayes_signal_detector_init(
        detector: *mut mbayes_signal_detector,
        sizeof_detector: usize,
        settings: *const mbayes_detector_settings,
    ) {
        let new = input(settings)?.detector(Signal::new())?;
        mbayes_signal_detector::start(detector, sizeof_detector, new)
    }

    /// Where the current segment is heading.
    fn mbayes_signal_detector_trend(detector: *const mbayes_signal_detector, trend: *mut mbayes_trend) {
        let Trend { level, level_sd, slope, noise_sd } = mbayes_signal_detector::get(detector)?.trend()?;
        give(trend, mbayes_trend { level, level_sd, slope, noise_sd })
    }
}

any_detector!(mbayes_signal_detector, f32);

//! A detector's fields in a snapshot.

use core::num::NonZeroU64;

use super::hypotheses::is_alive;
use super::{ChangePoints, Hypothesis, Segment, Settings, Shared};
use crate::Real;
use crate::estimator::{Loadable, Persistent};
use crate::robust::long_run::ShortRun;
use crate::snapshot::{self, Error, Layout, Model, Reader, Result, Writer};

/// The model of the segments in a detector's snapshot, which tells what type can open it.
///
/// # Errors
/// If the bytes are not a sound snapshot of a detector.
#[cfg(feature = "snapshot")]
pub fn segment_model(bytes: &[u8]) -> Result<Model> {
    let frame = snapshot::Frame::open(bytes)?;
    Ok(read_model(&mut frame.body(Layout { model: Model::CHANGE_POINTS, ..frame.layout })?)?.0)
}

/// A robust detector adds this to the number of its segments' model.
const ROBUST: u64 = 256;

/// The segments' model, and whether the detector is robust.
fn read_model(input: &mut impl Reader) -> Result<(Model, bool)> {
    let number = input.integer()?;
    input.require(number < 2 * ROBUST, "the segments' model")?;
    Ok((Model::from_id(number as u8)?, number >= ROBUST))
}

const fn layout_over(segment: Layout, capacity: usize) -> Layout {
    Layout { model: Model::CHANGE_POINTS, ..segment }.with_parts(capacity)
}

impl<T: Real, S: Segment<Scalar = T> + Persistent, const K: usize> Persistent
    for ChangePoints<S, K>
{
    const SETTINGS_BYTES: usize = S::SETTINGS_BYTES + snapshot::field_bytes::<T>(0, 7);
    const STATE_BYTES: usize =
        K * S::STATE_BYTES + S::Shared::BYTES + snapshot::field_bytes::<T>(K + 4, 1 + 2 * K);

    fn layout(&self) -> Layout {
        layout_over(self.prior.layout(), self.capacity)
    }

    fn write_settings(&self, out: &mut impl Writer) {
        out.integer(u64::from(self.prior.layout().model.0) + ROBUST * u64::from(self.is_robust));
        self.prior.write_settings(out);
        let Settings { mean_run, odds, delay, glitch_every, forgetting } = self.settings;
        for setting in [mean_run, odds, delay, glitch_every.unwrap_or(0)] {
            out.integer(setting.into());
        }
        out.forgetting(forgetting);
    }

    fn write(&self, runs: &Self::State, out: &mut impl Writer) {
        out.integer(runs.hypotheses.kept.len() as u64);
        for hypothesis in &runs.hypotheses.kept {
            out.integer(hypothesis.start);
            out.integer(hypothesis.unconfirmed().unwrap_or(0));
            out.float(hypothesis.probability);
            self.prior.write(&hypothesis.state, out);
        }
        runs.shared.write(out);
        if self.is_robust {
            let ShortRun { readings, variance, trace, covariance } = runs.dispersion.0;
            out.floats(&[readings, variance, trace, covariance]);
        }
    }

    fn read(&self, runs: &mut Self::State, count: u64, input: &mut impl Reader) -> Result<()> {
        const KEPT: &str = "the number of hypotheses";
        const PROBABILITY: &str = "a hypothesis's probability";
        let kept: usize = input.narrow(KEPT)?;
        input.require(count < 1 << 63, "the count")?;
        input.require(kept <= self.capacity && (kept == 0) == (count == 0), KEPT)?;
        input.store(&mut runs.now, count);
        let (mut earliest, mut total) = (0, T::ZERO);
        for _ in 0..kept {
            let (start, unconfirmed) = (input.integer()?, input.integer()?);
            let is_in_order = (earliest..count).contains(&start) && unconfirmed <= start;
            input.require(is_in_order, "a segment's start")?;
            let probability: T = input.positive(PROBABILITY)?;
            input.require(is_alive(probability), PROBABILITY)?;
            let (mut state, unconfirmed) =
                (self.prior.next(&Shared::NEW, None), NonZeroU64::new(unconfirmed));
            self.prior.read(&mut state, count - start, input)?;
            if input.is_storing() {
                let hypothesis = Hypothesis { state, probability, start, unconfirmed };
                let pushed = runs.hypotheses.kept.push(hypothesis);
                pushed.map_err(|_| Error::Impossible { what: KEPT })?;
            }
            (earliest, total) = (start + 1, total + probability);
        }
        runs.hypotheses.rank();
        let shared = Shared::read(input)?;
        input.store(&mut runs.shared, shared);
        if self.is_robust {
            const WHAT: &str = "the dispersion";
            let (readings, variance) = (input.non_negative(WHAT)?, input.non_negative(WHAT)?);
            let (trace, covariance) = (input.finite(WHAT)?, input.finite(WHAT)?);
            input.store(&mut runs.dispersion.0, ShortRun { readings, variance, trace, covariance });
        }
        let rounding = T::from_u32(4 * kept as u32) * T::EPSILON;
        input.require(kept == 0 || (total - T::ONE).abs() <= rounding, PROBABILITY)
    }
}

impl<T: Real, S: Segment<Scalar = T> + Loadable, const K: usize> Loadable for ChangePoints<S, K> {
    const LAYOUT: Layout = layout_over(S::LAYOUT, K);

    fn read_settings(layout: Layout, input: &mut impl Reader) -> Result<Self> {
        const WHAT: &str = "a setting";
        let segment = Layout { model: S::LAYOUT.model, ..layout };
        let (model, is_robust) = read_model(input)?;
        Layout { model, ..layout }.expect(segment)?;
        let prior = S::read_settings(segment.with_parts(0), input)?;
        let settings = Settings {
            mean_run: input.narrow(WHAT)?,
            odds: input.narrow(WHAT)?,
            delay: input.narrow(WHAT)?,
            glitch_every: Some(input.narrow(WHAT)?).filter(|&every| every > 0),
            forgetting: input.forgetting()?,
        };
        Ok(Self { prior, settings, capacity: layout.parts.into(), is_robust })
    }
}

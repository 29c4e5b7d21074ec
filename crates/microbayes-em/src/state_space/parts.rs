//! A log for a model of ready-made parts.

use microbayes::estimator::{Advances, Estimator};
use microbayes::state_space::{AnyPart, Belief, Model, Part, Parts, Trend};
use microbayes::{Size, Supported};

use super::dynamics::{Entries, Recorder};
use super::{Dynamics, Log, Noise};
use crate::Result;

/// At the first guess, a state takes this many steps to drift by as much as a reading's noise.
const GUESSED_MEMORY: f64 = 30.0;

type Listed<const N: usize> = Model<f64, N, Parts<f64, N>>;

impl<const N: usize> Dynamics<N> for Listed<N>
where
    Size<N>: Supported,
{
    type Step = f64;

    fn states(&self) -> usize {
        self.parts.states()
    }

    fn drifts(&self) -> Vec<f64> {
        self.parts.as_slice().iter().copied().flat_map(AnyPart::drifts).collect()
    }

    fn with_drifts(&self, drifts: &[f64]) -> Self {
        let mut model = *self;
        let places = model.parts.as_mut_slice().iter_mut().flat_map(AnyPart::drifts_mut);
        places.zip(drifts).for_each(|(place, &drift)| *place = drift);
        model
    }

    fn guess(&self, steps: &[f64], seen: &[f64], noise_sd: f64) -> Option<Vec<f64>> {
        let time = GUESSED_MEMORY * steps.iter().sum::<f64>() / steps.len() as f64;
        let (mut drifts, mut at) = (Vec::new(), 0);
        for part in self.parts.as_slice() {
            let drift = noise_sd / seen[at] / time.sqrt();
            match part {
                AnyPart::Trend(_) => drifts.extend([drift, drift / time]),
                AnyPart::Correlated(_) => drifts.push(noise_sd),
                _ => drifts.push(drift),
            }
            at += part.states();
        }
        // Where no time passes, or a feature is always zero, the log says nothing of a drift.
        Some(drifts.into_iter().map(|drift| if drift.is_finite() { drift } else { 0.0 }).collect())
    }

    fn start(&self) -> microbayes::Result<Belief<f64, N>> {
        let mut belief = Self::BLANK;
        self.check().map(|()| Estimator::start(self, &mut belief))?;
        Ok(belief)
    }

    #[inline]
    fn advance(&self, belief: &mut Belief<f64, N>, &elapsed: &f64) -> microbayes::Result<()> {
        Advances::advance(self, belief, elapsed)
    }

    fn write_out(&self, step: Option<&f64>, entries: &mut Entries) -> microbayes::Result<()> {
        let (mut at, mut drift) = (0, 0);
        for &part in self.parts.as_slice() {
            let alone = match part {
                AnyPart::Trend(Trend { level_drift, rate_drift }) => {
                    [Trend::new(level_drift, 0.0), Trend::new(0.0, rate_drift)]
                        .map(|trend| Some(AnyPart::Trend(trend)))
                }
                _ => [Some(part), None],
            };
            for (turn, alone) in alone.into_iter().flatten().enumerate() {
                match (step, alone) {
                    (Some(&elapsed), _) => {
                        alone.advance(
                            elapsed,
                            &mut Recorder { entries, at, drift, moves: turn == 0 },
                        )?;
                    }
                    (None, AnyPart::Correlated(noise)) if self.start.is_none() => {
                        entries.disturb(drift, noise.sd * noise.sd, at, &[1.0]);
                    }
                    (None, _) => (),
                }
                drift += 1;
            }
            at += part.states();
        }
        Ok(())
    }
}

impl<const N: usize> Log<N>
where
    Size<N>: Supported,
{
    /// An empty log for a model of ready-made parts. A fit learns the noise, and each drift that is not
    /// zero here. It takes the sd of correlated noise for a drift, and keeps periods and time constants.
    ///
    /// # Errors
    /// If the model is impossible. A part of your own is refused at the first row: use [`Log::own`].
    pub fn new(model: &Model<f64, N, impl Part<f64>>) -> Result<Self> {
        let listed =
            Model { start: model.start, ..Model::new(Parts::of(&model.parts)?, model.noise_sd) };
        listed.check()?;
        Ok(Self::empty(listed, vec![model.noise_sd]))
    }

    /// Adds a row: the time since the last, and then a reading with its features, unless it is missing.
    ///
    /// # Errors
    /// For a time that runs backward, a value that is not finite, or the wrong number of features. The
    /// log is then as it was.
    pub fn push(&mut self, elapsed: f64, features: &[f64], reading: Option<f64>) -> Result<()> {
        let is_time = elapsed >= 0.0 && elapsed.is_finite();
        crate::error::require(is_time, "the time elapsed", "finite, and zero or more")?;
        let row = reading.map(|_| self.dynamics.row(features)).transpose()?;
        self.add_step(elapsed);
        let added = row.zip(reading).map(|(row, reading)| self.add_reading(0, &row, reading));
        added.unwrap_or(Ok(())).inspect_err(|_| self.drop_step())
    }

    /// The model with this noise, to run on the host or to print for firmware.
    pub fn model(&self, noise: &Noise) -> Listed<N> {
        Model { noise_sd: noise.sensors[0], ..self.dynamics.with_drifts(&noise.drifts) }
    }
}

//! A detector's fields in a snapshot.

use core::num::NonZeroU64;

use super::hypotheses::is_alive;
use super::{Detector, Hypothesis, Settings};
use crate::Real;
use crate::conjugate::Saved;
use crate::snapshot::{self, Error, FromSnapshot, Layout, Model, Reader, Result, Snapshot, Writer};

impl<F: Saved, const K: usize> Detector<F, K> {
    const fn layout_of(size: usize, capacity: usize) -> Layout {
        Layout::new::<F::Real>(Model::CHANGE_POINTS, size).with_parts(capacity)
    }

    /// [`FromSnapshot::read_settings`] for a size and a capacity that are known only at run time.
    ///
    /// # Errors
    /// For a detector over another model, or settings that the constructor would refuse.
    pub fn read_settings_sized(
        input: &mut impl Reader,
        size: usize,
        capacity: usize,
    ) -> Result<Self> {
        const WHAT: &str = "a setting";
        let layout = Self::layout_of(size, capacity);
        let model = Model::from_id(input.narrow("the segments' model")?)?;
        Layout { model, ..layout }.expect(Layout { model: F::MODEL, ..layout })?;
        let prior = F::read_prior(input, size)?;
        let settings = Settings {
            mean_run: input.narrow(WHAT)?,
            odds: input.narrow(WHAT)?,
            delay: input.narrow(WHAT)?,
            glitch_every: Some(input.narrow(WHAT)?).filter(|&every| every > 0),
            forgetting: input.forgetting()?,
        };
        Ok(Self::with_capacity(prior, settings, capacity)?)
    }
}

impl<T: Real, F: Saved<Real = T>, const K: usize> Snapshot for Detector<F, K> {
    const MAX_BYTES: usize =
        snapshot::max_bytes::<T>(F::PRIOR_FLOATS + K * (F::STATE_FLOATS + 1), 9 + 2 * K);

    fn layout(&self) -> Layout {
        Self::layout_of(self.prior().size(), self.capacity())
    }

    fn write_settings(&self, out: &mut impl Writer) {
        out.integer(F::MODEL.0.into());
        self.prior().write_prior(out);
        let Settings { mean_run, odds, delay, glitch_every, forgetting } = *self.settings();
        for setting in [mean_run, odds, delay, glitch_every.unwrap_or(0)] {
            out.integer(setting.into());
        }
        out.forgetting(forgetting);
    }

    fn write_state(&self, out: &mut impl Writer) {
        out.integer(self.count);
        out.integer(self.hypotheses().len() as u64);
        for hypothesis in self.hypotheses() {
            out.integer(hypothesis.start);
            out.integer(hypothesis.unconfirmed().unwrap_or(0));
            out.float(hypothesis.probability);
            self.prior().write_state(&hypothesis.state, out);
        }
    }

    fn read_state(&mut self, input: &mut impl Reader) -> Result<()> {
        const KEPT: &str = "the number of hypotheses";
        const PROBABILITY: &str = "a hypothesis's probability";
        self.rates()?;
        let (count, kept): (u64, usize) = (input.integer()?, input.narrow(KEPT)?);
        input.require(count < 1 << 63, "the count")?;
        input.require(kept <= self.capacity() && (kept == 0) == (count == 0), KEPT)?;
        if input.is_storing() {
            self.reset();
            self.count = count;
        }
        let (mut earliest, mut total) = (0, T::ZERO);
        for _ in 0..kept {
            let (start, unconfirmed) = (input.integer()?, input.integer()?);
            let is_in_order = (earliest..count).contains(&start) && unconfirmed <= start;
            input.require(is_in_order, "a segment's start")?;
            let probability: T = input.positive(PROBABILITY)?;
            input.require(is_alive(probability), PROBABILITY)?;
            let (state, unconfirmed) =
                (self.prior().read_state(input)?, NonZeroU64::new(unconfirmed));
            if input.is_storing() {
                let hypothesis = Hypothesis { state, probability, start, unconfirmed };
                self.hypotheses
                    .kept
                    .push(hypothesis)
                    .map_err(|_| Error::Impossible { what: KEPT })?;
            }
            (earliest, total) = (start + 1, total + probability);
        }
        self.hypotheses.rank();
        let rounding = T::from_u32(4 * kept as u32) * T::EPSILON;
        input.require(kept == 0 || (total - T::ONE).abs() <= rounding, PROBABILITY)
    }
}

impl<F: Saved, const K: usize> FromSnapshot for Detector<F, K> {
    const LAYOUT: Layout = Self::layout_of(F::SIZE, K);

    fn read_settings(input: &mut impl Reader) -> Result<Self> {
        Self::read_settings_sized(input, F::SIZE, K)
    }
}

snapshot::serde_by_snapshot!([F: Saved, const K: usize] Detector<F, K>);

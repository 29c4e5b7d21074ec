//! The estimator for tools, which learn the number of features at run time.

use microbayes_math::givens::ANY;
use microbayes_math::packed::{MAX_SIZE, triangle_len};

use super::state::{copied, scratch};
use super::update::Learned;
use super::{Config, ConfigView, Gate, Noise, Prior, State, Surprise, View};
use crate::check::require;
use crate::entries::{first, first_mut};
use crate::estimator::{Online, Precisions};
use crate::{Forgetting, Real, Result};

/// A [`Regression`](super::Regression) with room for 32 features, of which it uses as many as its
/// prior has. It gives the same bits, and the same snapshots.
pub type DynamicRegression<T> = Online<DynamicConfig<T>>;

/// The configuration of a [`DynamicRegression`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DynamicConfig<T: Real> {
    pub(super) features: usize,
    pub(super) room: Config<T, MAX_SIZE>,
}

impl<T: Real> DynamicConfig<T> {
    /// A flat prior on this many features, to be overwritten.
    pub(super) fn flat(features: usize) -> Result<Self> {
        require((1..=MAX_SIZE).contains(&features), "the number of features", "from 1 to 32")?;
        let room = Config { prior: Prior::flat(Noise::Unknown), forgetting: Forgetting::None };
        Ok(Self { features, room })
    }

    /// A copy of `config`. Its values are checked when an estimator starts.
    ///
    /// # Errors
    /// [`OutOfRange`](crate::Error::OutOfRange) unless its parts are of one size, from 1 to 32.
    pub fn new(config: ConfigView<'_, T>) -> Result<Self> {
        let ConfigView { mean, sd, coupling, feature_noise, noise, forgetting } = config;
        let (mut copy, size) = (Self::flat(mean.len())?, mean.len());
        let sizes_match = sd.len() == size
            && coupling.len() == triangle_len(size)
            && (feature_noise.is_empty() || feature_noise.len() == size);
        require(sizes_match, "the prior's parts", "of one size")?;
        let prior = &mut copy.room.prior;
        copied(mean, &mut prior.mean);
        copied(sd, &mut prior.sd);
        copied(coupling, &mut prior.coupling);
        copied(feature_noise, &mut prior.feature_noise);
        (prior.noise, copy.room.forgetting) = (noise, forgetting);
        Ok(copy)
    }

    /// The prior and the forgetting.
    #[inline]
    pub fn view(&self) -> ConfigView<'_, T> {
        self.room.view_of_first(self.features)
    }

    #[inline(never)]
    pub(super) fn learn(&self, state: &mut State<T, MAX_SIZE>, row: (&[T], T, T)) -> Learned<T> {
        let (config, features, mut room) = (self.view(), row.0, scratch());
        config.check_length(features)?;
        let residuals = copied(features, &mut room);
        state.view_mut(features.len()).learn::<ANY>(row, residuals, config.feature_noise)
    }
}

/// The methods that learn are those of [`Regression`](super::Regression), and fail as they do. They
/// also give [`OutOfRange`](crate::Error::OutOfRange) for the wrong number of features.
#[expect(clippy::missing_errors_doc, reason = "stated once, above")]
impl<T: Real> DynamicRegression<T> {
    /// An estimator with a copy of `config`. It fails if that is not valid, and names the part.
    pub fn new(config: ConfigView<'_, T>) -> Result<Self> {
        Self::start(DynamicConfig::new(config)?)
    }

    /// An estimator whose coefficient i is `mean[i]` ± `sd[i]`, or flat if that is infinite.
    pub fn diagonal(
        mean: &[T],
        sd: &[T],
        noise: Noise<T>,
        forgetting: Forgetting<T>,
    ) -> Result<Self> {
        let zeros = [T::ZERO; triangle_len(MAX_SIZE)];
        let coupling = first(&zeros, triangle_len(mean.len().min(MAX_SIZE)));
        Self::new(ConfigView { mean, sd, coupling, feature_noise: &[], noise, forgetting })
    }

    /// An estimator whose prior is the posterior of `earlier`, which must be known by now. If it
    /// forgets, it takes over the features' stated noise.
    pub fn after(earlier: View<'_, T>, forgetting: Forgetting<T>) -> Result<Self> {
        let size = earlier.config.features();
        let mut config = DynamicConfig::flat(size)?;
        let prior = &mut config.room.prior;
        prior.noise = earlier.posterior()?.next_prior(
            first_mut(&mut prior.mean, size),
            first_mut(&mut prior.sd, size),
            first_mut(&mut prior.coupling, triangle_len(size)),
        )?;
        if forgetting.rate()? > T::ZERO {
            copied(earlier.config.feature_noise, &mut prior.feature_noise);
        }
        config.room.forgetting = forgetting;
        Self::start(config)
    }

    /// The estimator, to read.
    #[inline]
    pub fn view(&self) -> View<'_, T> {
        self.config.view_of(&self.state)
    }

    /// Learns from one reading.
    #[inline]
    pub fn observe(&mut self, features: &[T], reading: T) -> Result<Option<Surprise<T>>> {
        self.update(features, reading)
    }

    /// Learns from a reading whose noise variance is the usual one over `weight`.
    pub fn observe_weighted(
        &mut self,
        features: &[T],
        reading: T,
        weight: T,
    ) -> Result<Option<Surprise<T>>> {
        self.learn(|config, state| config.update_with_precision(state, features, reading, weight))
    }

    /// Learns from one reading, if the gate lets it through.
    pub fn observe_gated(
        &mut self,
        features: &[T],
        reading: T,
        gate: &mut Gate<T>,
    ) -> Result<Option<Surprise<T>>> {
        self.update_gated(features, reading, gate)
    }
}

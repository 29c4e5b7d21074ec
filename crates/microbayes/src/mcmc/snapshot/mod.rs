//! Chains, with their generators, in snapshots.

mod kernels;
mod results;
mod states;

use microbayes_math::packed::{Size, Supported};
use rand_pcg::Pcg32;

use super::{AdaptiveChain, Chain, Health, Phase, Position};
use crate::Real;
use crate::snapshot::{
    self, Error, FromSnapshot, Layout, Model, Reader, Result, Snapshot, Working, Writer,
    serde_by_snapshot,
};

/// A state or a kernel that can go into a chain's snapshot.
///
/// Floats, whole numbers, arrays, tuples and all the kernels here are. For a state of your own,
/// pass each call on to its fields. Closures are not stored: build the chain as before, then
/// [`restore`](Snapshot::restore) it.
pub trait Stored {
    /// The most bytes that the settings and the state take.
    const MAX_BYTES: usize;
    /// The number of values in a state.
    const SIZE: usize = 1;
    /// What a chain of this kernel is called.
    const MODEL: Model = Model::GIBBS;

    /// Writes what never changes, which a restore compares.
    fn write_settings(&self, _out: &mut impl Writer) {}

    /// Writes what changes.
    fn write(&self, out: &mut impl Writer);

    /// Reads what [`write`](Self::write) wrote, under the rules of [`Snapshot::read_state`].
    ///
    /// # Errors
    /// For a value that is not possible.
    fn read(&mut self, input: &mut impl Reader) -> Result<()>;
}

/// What the kernel has cached about the position. It works that out again if it finds zero.
const PROPOSAL_CACHE: Working = Working::new(1, 0, 1);

impl Stored for Phase {
    const MAX_BYTES: usize = 1;

    fn write(&self, out: &mut impl Writer) {
        out.integer(*self as u64);
    }

    fn read(&mut self, input: &mut impl Reader) -> Result<()> {
        let saved = input.integer()?;
        let phase = [Self::Sampling, Self::WarmUp, Self::Unsettled, Self::BelowResolution]
            .into_iter()
            .find(|&phase| phase as u64 == saved)
            .ok_or(Error::Impossible { what: "the phase" })?;
        input.store(self, phase);
        Ok(())
    }
}

/// Writes and reads the same fields of `self`, each of which is [`Stored`].
macro_rules! store_fields {
    ($($($field:tt).+),+) => {
        fn write(&self, out: &mut impl Writer) {
            $(self.$($field).+.write(out);)+
        }

        fn read(&mut self, input: &mut impl Reader) -> Result<()> {
            $(self.$($field).+.read(input)?;)+
            Ok(())
        }
    };
}

pub(super) use store_fields;

impl<T: Real, S: Stored + Clone, K: Stored> Snapshot for Chain<T, S, K> {
    const MAX_BYTES: usize =
        snapshot::max_bytes::<T>(1, 8) + Working::HEAD_BYTES + 2 * S::MAX_BYTES + K::MAX_BYTES;

    fn layout(&self) -> Layout {
        Layout::new::<T>(K::MODEL, S::SIZE)
    }

    fn write_settings(&self, out: &mut impl Writer) {
        self.kernel.write_settings(out);
    }

    fn write_state(&self, out: &mut impl Writer) {
        let Self { position, phase, health, kernel } = self;
        position.state.write(out);
        out.float(position.ln_density);
        out.working(PROPOSAL_CACHE);
        position.cached_neg_ln_q.write(out);
        phase.write(out);
        [health.accepted, health.rejected].write(out);
        [health.exhausted, health.failed, health.invalid].write(out);
        out.flag(health.last_invalid.is_some());
        if let Some(state) = &health.last_invalid {
            state.write(out);
        }
        kernel.write(out);
    }

    fn read_state(&mut self, input: &mut impl Reader) -> Result<()> {
        let Position { state, ln_density, cached_neg_ln_q } = &mut self.position;
        state.read(input)?;
        input.store_finite(core::slice::from_mut(ln_density), "the log density")?;
        input.store(cached_neg_ln_q, 0);
        if input.working::<T>(PROPOSAL_CACHE)? {
            cached_neg_ln_q.read(input)?;
        }
        self.phase.read(input)?;
        let Health { accepted, rejected, exhausted, failed, invalid, last_invalid } =
            &mut self.health;
        [accepted, rejected].into_iter().try_for_each(|count| count.read(input))?;
        [exhausted, failed, invalid].into_iter().try_for_each(|count| count.read(input))?;
        let mut saved = input.flag("the last invalid state")?.then(|| state.clone());
        saved.iter_mut().try_for_each(|state| state.read(input))?;
        input.store(last_invalid, saved);
        self.kernel.read(input)
    }
}

impl<T: Real + Stored, const D: usize> FromSnapshot for AdaptiveChain<T, D>
where
    Size<D>: Supported,
{
    const LAYOUT: Layout = Layout::new::<T>(Model::ADAPTIVE_METROPOLIS, D);

    fn read_settings(_: &mut impl Reader) -> Result<Self> {
        Ok(Self::adaptive(|_| T::ZERO, [T::ZERO; D])?)
    }
}

serde_by_snapshot!([T: Real + Stored, const D: usize] AdaptiveChain<T, D> where Size<D>: Supported);

/// A chain and its generator, saved together so that the draws go on as if it had never stopped.
///
/// ```
/// use microbayes::Pcg32;
/// use microbayes::mcmc::{AdaptiveChain, Chain, Checkpoint};
/// use microbayes::snapshot::{FromSnapshot, Snapshot};
///
/// type Sampler = Checkpoint<AdaptiveChain<f32, 1>>;
/// let ln_density = |&[x]: &[f32; 1]| -x * x;
/// let mut sampler = Sampler { chain: Chain::adaptive(ln_density, [1.0])?, rng: Pcg32::new(1, 1) };
/// sampler.chain.step(ln_density, &mut sampler.rng);
///
/// let mut flash = [0; Sampler::MAX_BYTES];
/// assert_eq!(Sampler::from_snapshot(sampler.save(&mut flash)?)?, sampler);
/// # Ok::<(), Box<dyn core::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Checkpoint<C> {
    /// The chain.
    pub chain: C,
    /// Its generator.
    pub rng: Pcg32,
}

impl<C: Snapshot> Snapshot for Checkpoint<C> {
    const MAX_BYTES: usize = C::MAX_BYTES + <[u64; 2]>::MAX_BYTES;

    fn layout(&self) -> Layout {
        self.chain.layout().with_parts(1)
    }

    fn write_settings(&self, out: &mut impl Writer) {
        self.chain.write_settings(out);
    }

    fn write_state(&self, out: &mut impl Writer) {
        self.chain.write_state(out);
        [self.rng.state(), self.rng.stream()].write(out);
    }

    fn read_state(&mut self, input: &mut impl Reader) -> Result<()> {
        self.chain.read_state(input)?;
        let (state, stream) = (input.integer()?, input.integer()?);
        input.store(&mut self.rng, Pcg32::from_state(state, stream));
        Ok(())
    }
}

impl<C: FromSnapshot> FromSnapshot for Checkpoint<C> {
    const LAYOUT: Layout = C::LAYOUT.with_parts(1);

    fn read_settings(input: &mut impl Reader) -> Result<Self> {
        Ok(Self { chain: C::read_settings(input)?, rng: Pcg32::new(0, 0) })
    }
}

serde_by_snapshot!([C: FromSnapshot] Checkpoint<C>);

//! Gibbs sampling: kernels that each move one part of the state, in turn or at random.

use rand_core::Rng;

use super::slice::below;
use super::{Kernel, Phase, Position, Step};
use crate::{Real, Result};

/// Draws part of the state from its exact conditional, given the rest (Geman and Geman 1984).
///
/// A tuple of kernels runs them in turn, which is a systematic scan; [`RandomScan`] picks one a
/// step. A step calls the density once, for the other kernels. If all are exact, `|_| 0.0` will do.
/// A draw that fails, or has zero density, leaves the state as it was and is counted.
///
/// ```
/// use microbayes::distribution::{Draw, Normal};
/// use microbayes::mcmc::{Chain, Exact};
/// use microbayes::Pcg32;
///
/// // Two unit normals with correlation 0.8: each is N(0.8 · the other, 0.6²).
/// let conditional = |this: usize| {
///     Exact(move |state: &mut [f32; 2], rng: &mut Pcg32| {
///         state[this] = Normal::new(0.8 * state[1 - this], 0.6)?.draw(rng);
///         Ok(())
///     })
/// };
/// let mut chain = Chain::new(|_| 0.0_f32, [0.0; 2], (conditional(0), conditional(1)))?;
/// assert_eq!(chain.step(|_| 0.0, &mut Pcg32::new(1, 1)).accepted, 2);
/// # Ok::<(), microbayes::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[doc(alias = "Gibbs")]
pub struct Exact<F>(pub F);

impl<T: Real, S: Clone, R: ?Sized, F> Kernel<T, S, R> for Exact<F>
where
    F: FnMut(&mut S, &mut R) -> Result<()>,
{
    fn step(
        &mut self,
        position: &mut Position<T, S>,
        ln_density: &mut impl FnMut(&S) -> T,
        rng: &mut R,
    ) -> Step {
        let mut state = position.state.clone();
        match self.0(&mut state, rng).map(|()| ln_density(&state)) {
            Ok(there) if there.is_finite() => {
                *position = Position::new(state, there);
                Step::single(true)
            }
            _ => Step::FAILED,
        }
    }
}

/// Runs a kernel on one part of the state, with the rest held still: Metropolis or slice sampling
/// within Gibbs. A step makes the density calls of that kernel.
#[derive(Clone, Copy, Debug)]
pub struct Block<F, K> {
    part: F,
    /// The kernel that moves the part.
    pub kernel: K,
}

impl<F, K> Block<F, K> {
    /// `part` picks the part, as in `|state: &mut State| &mut state.rate`.
    pub const fn new<S, B>(part: F, kernel: K) -> Self
    where
        F: Fn(&mut S) -> &mut B,
    {
        Self { part, kernel }
    }
}

impl<T: Real, S, B: Clone, R: ?Sized, F, K> Kernel<T, S, R> for Block<F, K>
where
    F: Fn(&mut S) -> &mut B,
    K: Kernel<T, B, R>,
{
    fn step(
        &mut self,
        position: &mut Position<T, S>,
        ln_density: &mut impl FnMut(&S) -> T,
        rng: &mut R,
    ) -> Step {
        step_part(|state| Some((self.part)(state)), &mut self.kernel, position, ln_density, rng)
    }
}

/// Runs one scalar kernel along each coordinate of an array, in turn. A step makes the density
/// calls of all of them.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Coordinates<K, const D: usize>(pub [K; D]);

impl<T: Real, B: Clone, R: ?Sized, K, const D: usize> Kernel<T, [B; D], R> for Coordinates<K, D>
where
    K: Kernel<T, B, R>,
{
    fn step(
        &mut self,
        position: &mut Position<T, [B; D]>,
        ln_density: &mut impl FnMut(&[B; D]) -> T,
        rng: &mut R,
    ) -> Step {
        self.0.iter_mut().enumerate().fold(Step::NONE, |sweep, (index, kernel)| {
            sweep + step_part(|state| state.get_mut(index), kernel, position, ln_density, rng)
        })
    }
}

/// A part's conditional density is the joint one with the rest held still.
fn step_part<T: Real, S, B: Clone, R: ?Sized>(
    part: impl Fn(&mut S) -> Option<&mut B>,
    kernel: &mut impl Kernel<T, B, R>,
    position: &mut Position<T, S>,
    ln_density: &mut impl FnMut(&S) -> T,
    rng: &mut R,
) -> Step {
    let state = &mut position.state;
    let Some(value) = part(state) else { return Step::FAILED };
    let mut inner = Position::new(value.clone(), position.ln_density);
    let set = |state: &mut S, value: &B| part(state).map(|place| place.clone_from(value));
    let mut conditional = |value: &B| {
        set(state, value);
        ln_density(state)
    };
    let step = kernel.step(&mut inner, &mut conditional, rng);
    set(state, &inner.state);
    position.hand_over().ln_density = inner.ln_density;
    step
}

/// The most kernels in one tuple. Tuples nest, for more.
pub(super) const MOST_BLOCKS: usize = 8;

/// Runs one of a tuple of kernels a step, each with the same probability.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct RandomScan<K> {
    /// The tuple.
    pub kernels: K,
    /// Each kernel's last phase, as one may still be in warm-up while another is chosen.
    pub(super) phases: [Phase; MOST_BLOCKS],
}

impl<K> RandomScan<K> {
    /// A scan over a tuple of 2 to 8 kernels. Warm-up lasts until each has had a turn.
    pub const fn new(kernels: K) -> Self {
        Self { kernels, phases: [Phase::WarmUp; MOST_BLOCKS] }
    }

    /// `step` of kernel `chosen`, with the phase of all `count`.
    fn overall(&mut self, step: Step, chosen: u32, count: usize) -> Step {
        if let Some(phase) = self.phases.get_mut(chosen as usize) {
            *phase = step.phase;
        }
        let phase = self.phases.iter().take(count).fold(step.phase, |all, &one| all.max(one));
        Step { phase, ..step }
    }
}

/// Calls a macro with the numbered members of each size of tuple.
macro_rules! for_tuples {
    ($implement:ident) => {
        $implement!(0 A, 1 B);
        $implement!(0 A, 1 B, 2 C);
        $implement!(0 A, 1 B, 2 C, 3 D);
        $implement!(0 A, 1 B, 2 C, 3 D, 4 E);
        $implement!(0 A, 1 B, 2 C, 3 D, 4 E, 5 F);
        $implement!(0 A, 1 B, 2 C, 3 D, 4 E, 5 F, 6 G);
        $implement!(0 A, 1 B, 2 C, 3 D, 4 E, 5 F, 6 G, 7 H);
    };
}

#[cfg(feature = "serde")]
pub(super) use for_tuples;

macro_rules! scans {
    ($($index:tt $kernel:ident),+) => {
        impl<T: Real, S, R: ?Sized, $($kernel: Kernel<T, S, R>),+> Kernel<T, S, R> for ($($kernel),+) {
            fn step(
                &mut self,
                position: &mut Position<T, S>,
                ln_density: &mut impl FnMut(&S) -> T,
                rng: &mut R,
            ) -> Step {
                Step::NONE $(+ self.$index.step(position.hand_over(), ln_density, rng))+
            }

            fn has_found_another_mode(&self) -> bool {
                $(self.$index.has_found_another_mode())||+
            }
        }

        impl<T: Real, S, R: Rng + ?Sized, $($kernel: Kernel<T, S, R>),+> Kernel<T, S, R>
            for RandomScan<($($kernel),+)>
        {
            fn step(
                &mut self,
                position: &mut Position<T, S>,
                ln_density: &mut impl FnMut(&S) -> T,
                rng: &mut R,
            ) -> Step {
                let count = [$($index),+].len();
                let chosen = below(count as u32, rng);
                let step = match chosen {
                    $($index => self.kernels.$index.step(position.hand_over(), ln_density, rng),)+
                    _ => Step::NONE,
                };
                self.overall(step, chosen, count)
            }

            fn has_found_another_mode(&self) -> bool {
                self.kernels.has_found_another_mode()
            }
        }
    };
}

for_tuples!(scans);

/// Marks a kernel's first steps as warm-up, so that the way from the start is not kept as draws.
/// [`Adaptive`](super::Adaptive) needs none.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct BurnIn<K> {
    /// The steps still to discard.
    pub steps: u32,
    /// The kernel.
    pub kernel: K,
}

impl<T, S, R: ?Sized, K: Kernel<T, S, R>> Kernel<T, S, R> for BurnIn<K> {
    fn step(
        &mut self,
        position: &mut Position<T, S>,
        ln_density: &mut impl FnMut(&S) -> T,
        rng: &mut R,
    ) -> Step {
        let step = self.kernel.step(position, ln_density, rng);
        let Some(steps) = self.steps.checked_sub(1) else { return step };
        self.steps = steps;
        Step { phase: Phase::WarmUp, ..step }
    }

    fn has_found_another_mode(&self) -> bool {
        self.kernel.has_found_another_mode()
    }
}

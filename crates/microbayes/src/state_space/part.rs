//! What a model is made of, and how parts combine.

use super::{AnyPart, Transition};
use crate::entries::set;
use crate::{Error, Real, Result};

/// Takes the step of each part in turn, and so of its states in order.
pub trait Mover<T> {
    /// The next state takes a random step of this variance, which is zero or more.
    fn wander(&mut self, variance: T);

    /// The next `K` states move together.
    fn step<const K: usize>(&mut self, transition: &Transition<T, K>);

    /// Calls `turn` with 0 to `M` - 1, for an array of parts. A filter writes the turns out, for speed.
    #[inline(always)]
    fn each<const M: usize>(&mut self, mut turn: impl FnMut(&mut Self, usize)) {
        (0..M).for_each(|i| turn(self, i));
    }
}

/// Some states that move by themselves, and what they add to a reading.
///
/// A tuple or an array of parts is a part: its states and its features follow each other, and a
/// reading is the sum of what each part adds. Parts of your own combine with the ready-made ones.
///
/// ```
/// use microbayes::Result;
/// use microbayes::state_space::{Covariance, Kalman, Level, Mover, Part, Transition};
///
/// /// Warmth that dies away with a time constant of a minute.
/// struct Cooling;
///
/// impl Part<f32> for Cooling {
///     fn states(&self) -> usize {
///         1
///     }
///
///     fn advance(&self, seconds: f32, mover: &mut impl Mover<f32>) -> Result<()> {
///         let kept = microbayes::math::exp(-seconds / 60.0);
///         mover.step(&Transition::new([[kept]], Covariance::ZERO));
///         Ok(())
///     }
/// }
///
/// // Where a probe will settle is known long before it gets there.
/// let mut probe = Kalman::<f32, 2, _>::new((Level::new(0.0), Cooling), 0.01)?;
/// for reading in [30.0, 28.465, 27.165] {
///     probe.advance(10.0)?;
///     probe.observe(reading)?;
/// }
/// assert!((probe.mean()?[0] - 20.0).abs() < 0.01);
/// # Ok::<(), microbayes::Error>(())
/// ```
#[expect(clippy::missing_errors_doc, reason = "any error refuses the filter's call")]
pub trait Part<T: Real> {
    /// The number of its states.
    fn states(&self) -> usize;

    /// Gives `mover` the step of all its states over `elapsed`, which is finite and zero or more.
    fn advance(&self, elapsed: T, mover: &mut impl Mover<T>) -> Result<()>;

    /// The number of features that must come with each reading.
    #[inline(always)]
    fn features(&self) -> usize {
        0
    }

    /// Puts in `row`, which is zero, how much each state adds to a reading. By default the first does.
    #[inline(always)]
    fn observation(&self, _features: &[T], row: &mut [T]) -> Result<()> {
        set(row, 0, T::ONE);
        Ok(())
    }

    /// Refuses impossible settings.
    fn check(&self) -> Result<()> {
        Ok(())
    }

    /// Puts in `sd`, which is infinite, how far from zero each state may be at the start.
    fn start(&self, _sd: &mut [T]) {}

    /// Lists itself for a snapshot, which of a part of your own holds only the sizes.
    fn list(&self, each: &mut impl FnMut(AnyPart<T>)) {
        each(AnyPart::Own { states: self.states() as u8, features: self.features() as u8 });
    }
}

/// `N` states whose matrices come with each call: a [`Transition`], or a [`Sensor`](super::Sensor).
/// A reading's features are its row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Own<const N: usize>;

impl<T: Real, const N: usize> Part<T> for Own<N> {
    #[inline(always)]
    fn states(&self) -> usize {
        N
    }

    fn advance(&self, _elapsed: T, _mover: &mut impl Mover<T>) -> Result<()> {
        Err(Error::OutOfRange { what: "a filter with no parts", must_be: "given to `advance_by`" })
    }

    #[inline(always)]
    fn features(&self) -> usize {
        N
    }

    #[inline(always)]
    fn observation(&self, features: &[T], row: &mut [T]) -> Result<()> {
        row.iter_mut().zip(features).for_each(|(entry, &feature)| *entry = feature);
        Ok(())
    }
}

/// One step, whatever the time.
pub(super) struct Once<'a, T, const K: usize>(pub(super) &'a Transition<T, K>);

impl<T: Real, const K: usize> Part<T> for Once<'_, T, K> {
    #[inline(always)]
    fn states(&self) -> usize {
        K
    }

    #[inline(always)]
    fn advance(&self, _elapsed: T, mover: &mut impl Mover<T>) -> Result<()> {
        mover.step(self.0);
        Ok(())
    }
}

/// Takes `count` entries off the front.
#[inline(always)]
#[expect(clippy::mut_mut, reason = "it shortens the caller's slice")]
fn take<'a, T>(rest: &mut &'a mut [T], count: usize) -> &'a mut [T] {
    rest.split_off_mut(..count).unwrap_or_default()
}

/// [`Part::observation`] of the next part, which takes its features and its entries off the front.
#[inline(always)]
#[expect(clippy::mut_mut, reason = "it shortens the caller's slice")]
fn observe_next<T: Real>(
    part: &impl Part<T>,
    features: &mut &[T],
    row: &mut &mut [T],
) -> Result<()> {
    let own = features.split_off(..part.features()).unwrap_or_default();
    part.observation(own, take(row, part.states()))
}

impl<T: Real, P: Part<T>> Part<T> for [P] {
    #[inline(always)]
    fn states(&self) -> usize {
        self.iter().map(P::states).sum()
    }

    #[inline(always)]
    fn advance(&self, elapsed: T, mover: &mut impl Mover<T>) -> Result<()> {
        self.iter().try_for_each(|part| part.advance(elapsed, mover))
    }

    #[inline(always)]
    fn features(&self) -> usize {
        self.iter().map(P::features).sum()
    }

    #[inline(always)]
    fn observation(&self, mut features: &[T], mut row: &mut [T]) -> Result<()> {
        self.iter().try_for_each(|part| observe_next(part, &mut features, &mut row))
    }

    fn check(&self) -> Result<()> {
        self.iter().try_for_each(P::check)
    }

    fn start(&self, mut sd: &mut [T]) {
        for part in self {
            part.start(take(&mut sd, part.states()));
        }
    }

    fn list(&self, each: &mut impl FnMut(AnyPart<T>)) {
        for part in self {
            part.list(each);
        }
    }
}

/// The methods of [`Part`] but `advance`, for a type whose `as_slice` gives its parts.
macro_rules! as_its_slice {
    () => {
        #[inline(always)]
        fn states(&self) -> usize {
            self.as_slice().states()
        }

        #[inline(always)]
        fn features(&self) -> usize {
            self.as_slice().features()
        }

        #[inline(always)]
        fn observation(&self, features: &[T], row: &mut [T]) -> Result<()> {
            self.as_slice().observation(features, row)
        }

        fn check(&self) -> Result<()> {
            self.as_slice().check()
        }

        fn start(&self, sd: &mut [T]) {
            self.as_slice().start(sd);
        }

        fn list(&self, each: &mut impl FnMut(AnyPart<T>)) {
            self.as_slice().list(each);
        }
    };
}

pub(super) use as_its_slice;

impl<T: Real, P: Part<T>, const M: usize> Part<T> for [P; M] {
    as_its_slice!();

    #[inline(always)]
    fn advance(&self, elapsed: T, mover: &mut impl Mover<T>) -> Result<()> {
        let mut outcome = Ok(());
        mover.each::<M>(
            #[inline(always)]
            |mover, i| {
                if let (Ok(()), Some(part)) = (outcome, self.get(i)) {
                    outcome = part.advance(elapsed, mover);
                }
            },
        );
        outcome
    }
}

macro_rules! tuples {
    ($(($($part:ident $index:tt),+))+) => {$(
        impl<T: Real, $($part: Part<T>),+> Part<T> for ($($part,)+) {
            #[inline(always)]
            fn states(&self) -> usize {
                0 $(+ self.$index.states())+
            }

            #[inline(always)]
            fn advance(&self, elapsed: T, mover: &mut impl Mover<T>) -> Result<()> {
                $(self.$index.advance(elapsed, mover)?;)+
                Ok(())
            }

            #[inline(always)]
            fn features(&self) -> usize {
                0 $(+ self.$index.features())+
            }

            #[inline(always)]
            fn observation(&self, mut features: &[T], mut row: &mut [T]) -> Result<()> {
                $(observe_next(&self.$index, &mut features, &mut row)?;)+
                Ok(())
            }

            fn check(&self) -> Result<()> {
                Ok(())$(.and(self.$index.check()))+
            }

            fn start(&self, mut sd: &mut [T]) {
                $(self.$index.start(take(&mut sd, self.$index.states()));)+
            }

            fn list(&self, each: &mut impl FnMut(AnyPart<T>)) {
                $(self.$index.list(each);)+
            }
        }
    )+};
}

tuples!((A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3) (A 0, B 1, C 2, D 3, E 4));

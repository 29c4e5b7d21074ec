//! The fields that estimators write and read, whatever format carries them.

use microbayes_math::Compensated;
use microbayes_math::givens::stay_rolled;

use super::{Error, FORMAT_VERSION, Model, Result, Snapshot};
use crate::error::message;
use crate::{Forgetting, Real};

/// The head of a *working part*: fields that an algorithm needs to carry on with the same bits, but
/// that hold nothing that was learned, such as a counter that schedules its work.
///
/// The part's floats come first, then its whole numbers. A release that has another `version` of the
/// part skips it, and rebuilds what it held. So an algorithm can change while the format stays.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Working {
    /// From 1. Raise it whenever the fields or their meaning change.
    pub version: u8,
    /// How many floats follow.
    pub floats: u16,
    /// How many whole numbers follow those.
    pub integers: u16,
}

impl Working {
    /// The most bytes that the head itself takes.
    pub const HEAD_BYTES: usize = 8;

    /// The head of a part with this many fields.
    pub const fn new(version: u8, floats: usize, integers: usize) -> Self {
        Self { version, floats: floats as u16, integers: integers as u16 }
    }
}

/// Takes an estimator's fields in order. A writer that fails keeps its error until the end.
pub trait Writer {
    /// A whole number that is not negative.
    fn integer(&mut self, value: u64);

    /// A float, bit for bit. Never write a NaN: its bits differ from chip to chip.
    fn float<T: Real>(&mut self, value: T);

    /// The format of these fields. It is an old one only while a restore compares settings.
    fn format(&self) -> u8 {
        FORMAT_VERSION
    }

    /// Starts a working part, whose fields must follow.
    fn working(&mut self, Working { version, floats, integers }: Working) {
        for field in [version.into(), floats, integers] {
            self.integer(field.into());
        }
    }

    /// A whole number of either sign, in the zigzag encoding: 0, -1, 1, -2 become 0, 1, 2, 3.
    fn signed(&mut self, value: i64) {
        self.integer(((value << 1) ^ (value >> 63)).cast_unsigned());
    }

    /// A yes or no, as the whole number 1 or 0.
    fn flag(&mut self, value: bool) {
        self.integer(value.into());
    }

    /// Floats one after another, with no length.
    fn floats<T: Real>(&mut self, values: &[T]) {
        for &value in values {
            stay_rolled();
            self.float(value);
        }
    }

    /// A compensated sum, as two floats.
    fn sum<T: Real>(&mut self, sum: Compensated<T>) {
        self.floats(&[sum.high, sum.low]);
    }

    /// A forgetting. It takes no more room than two whole numbers.
    fn forgetting<T: Real>(&mut self, forgetting: Forgetting<T>) {
        match forgetting {
            Forgetting::None => self.integer(0),
            Forgetting::Factor(lambda) => {
                self.integer(1);
                self.float(lambda);
            }
            Forgetting::Window(readings) => {
                self.integer(2);
                self.integer(readings.into());
            }
        }
    }
}

/// Gives back an estimator's fields in order.
///
/// Each method fails with [`Error::Malformed`] if there is no such field. Those that take `what`
/// fail with [`Error::Impossible`], under that name, for a value that is not as they promise.
#[expect(clippy::missing_errors_doc, reason = "stated once above")]
pub trait Reader {
    /// A whole number that is not negative.
    fn integer(&mut self) -> Result<u64>;

    /// Any float at all. Prefer [`finite`](Self::finite).
    fn float<T: Real>(&mut self) -> Result<T>;

    /// False in the pass that only checks the fields.
    fn is_storing(&self) -> bool;

    /// The format of these fields.
    fn format(&self) -> u8 {
        FORMAT_VERSION
    }

    /// Whether the working part that comes next is the one `expected`, whose fields are then to be
    /// read. One of another version is skipped. Its floats are of type `T`.
    fn working<T: Real>(&mut self, expected: Working) -> Result<bool> {
        const WHAT: &str = "a working part";
        #[cfg(feature = "format-1")]
        if self.format() == 1 {
            return super::format_1::working(expected);
        }
        let (version, floats) = (self.narrow(WHAT)?, self.narrow(WHAT)?);
        let found = Working { version, floats, integers: self.narrow(WHAT)? };
        if found.version == expected.version {
            return self.require(found == expected, WHAT).map(|()| true);
        }
        (0..found.floats).try_for_each(|_| self.float::<T>().map(drop))?;
        (0..found.integers).try_for_each(|_| self.integer().map(drop)).map(|()| false)
    }

    /// A whole number of either sign.
    fn signed(&mut self) -> Result<i64> {
        self.integer().map(from_zigzag)
    }

    /// Puts `value` in `place`, unless this pass only checks.
    fn store<V>(&self, place: &mut V, value: V) {
        if self.is_storing() {
            *place = value;
        }
    }

    /// Refuses the snapshot unless `possible`.
    fn require(&self, possible: bool, what: &'static str) -> Result<()> {
        if possible { Ok(()) } else { Err(Error::Impossible { what: message(what) }) }
    }

    /// A whole number that fits in `N`.
    fn narrow<N: TryFrom<u64>>(&mut self, what: &'static str) -> Result<N> {
        N::try_from(self.integer()?).map_err(|_| Error::Impossible { what: message(what) })
    }

    /// The number of a model, such as the one inside a wrapper.
    fn model(&mut self) -> Result<Model> {
        Model::from_id(self.narrow("a model's number")?)
    }

    /// A yes or no.
    fn flag(&mut self, what: &'static str) -> Result<bool> {
        let value = self.integer()?;
        self.require(value <= 1, what).map(|()| value == 1)
    }

    /// A float that is neither NaN nor infinite.
    fn finite<T: Real>(&mut self, what: &'static str) -> Result<T> {
        let value: T = self.float()?;
        self.require(value.is_finite(), what).map(|()| value)
    }

    /// A finite float that is zero or more.
    fn non_negative<T: Real>(&mut self, what: &'static str) -> Result<T> {
        let value: T = self.finite(what)?;
        self.require(value >= T::ZERO, what).map(|()| value)
    }

    /// A finite float above zero.
    fn positive<T: Real>(&mut self, what: &'static str) -> Result<T> {
        let value: T = self.finite(what)?;
        self.require(value > T::ZERO, what).map(|()| value)
    }

    /// Fills a local array with finite floats, in every pass.
    fn fill_finite<T: Real>(&mut self, local: &mut [T], what: &'static str) -> Result<()> {
        local.iter_mut().try_for_each(|place| self.finite(what).map(|value| *place = value))
    }

    /// [`store`](Self::store)s finite floats straight into the estimator.
    fn store_finite<T: Real>(&mut self, places: &mut [T], what: &'static str) -> Result<()> {
        places.iter_mut().try_for_each(|place| self.finite(what).map(|new| self.store(place, new)))
    }

    /// A compensated sum of finite parts.
    fn sum<T: Real>(&mut self, what: &'static str) -> Result<Compensated<T>> {
        Ok(Compensated { high: self.finite(what)?, low: self.finite(what)? })
    }

    /// A forgetting that is allowed.
    fn forgetting<T: Real>(&mut self) -> Result<Forgetting<T>> {
        const WHAT: &str = "the forgetting";
        let forgetting = match self.integer()? {
            0 => Forgetting::None,
            1 => Forgetting::Factor(self.float()?),
            2 => Forgetting::Window(self.narrow(WHAT)?),
            _ => return Err(Error::Impossible { what: WHAT }),
        };
        forgetting.rate()?;
        Ok(forgetting)
    }
}

fn from_zigzag(value: u64) -> i64 {
    (value >> 1).cast_signed() ^ -(value & 1).cast_signed()
}

/// Reads past the settings in `input`, which must be those of `estimator`, bit for bit.
pub(super) fn expect_settings<E: Snapshot + ?Sized>(
    estimator: &E,
    input: &mut impl Reader,
) -> Result<()> {
    let mut comparison = Comparison { input, same: true };
    estimator.write_settings(&mut comparison);
    if comparison.same { Ok(()) } else { Err(Error::SettingsDiffer) }
}

/// A writer that compares each field with the next one of `input`, and so needs no copy.
struct Comparison<'a, R> {
    input: &'a mut R,
    same: bool,
}

impl<R: Reader> Writer for Comparison<'_, R> {
    #[inline(never)]
    fn integer(&mut self, value: u64) {
        self.same = self.same && self.input.integer().is_ok_and(|saved| saved == value);
    }

    fn format(&self) -> u8 {
        self.input.format()
    }

    #[inline(never)]
    fn float<T: Real>(&mut self, value: T) {
        self.same = self.same
            && self.input.float().is_ok_and(|saved: T| saved.to_bits() == value.to_bits());
    }
}

/// A format that takes any serde value. Postcard and serde's sequences share its [`Writer`].
pub(super) trait Put {
    fn put(&mut self, value: &impl serde::Serialize);

    fn put_u64(&mut self, value: u64) {
        self.put(&value);
    }
}

impl<P: Put> Writer for P {
    #[inline(never)]
    fn integer(&mut self, value: u64) {
        self.put_u64(value);
    }

    #[inline(never)]
    fn float<T: Real>(&mut self, value: T) {
        match T::BITS {
            32 => self.put(&f32::from_bits(value.to_bits() as u32)),
            _ => self.put(&value.to_f64()),
        }
    }
}

/// The reverse of [`Put`].
pub(super) trait Take {
    /// Whether the carrier itself writes a signed number as its zigzag encoding.
    #[cfg(feature = "format-1")]
    const IS_ZIGZAG: bool = false;

    /// The next field, if it is a `V`. An `Option` comes back in registers, where a `Result` would
    /// be copied at every `?`.
    fn take<V: serde::de::DeserializeOwned>(&mut self) -> Option<V>;

    fn stores(&self) -> bool;

    fn version(&self) -> u8;
}

impl<S: Take> Reader for S {
    fn integer(&mut self) -> Result<u64> {
        self.take().ok_or(Error::Malformed)
    }

    fn format(&self) -> u8 {
        self.version()
    }

    fn signed(&mut self) -> Result<i64> {
        #[cfg(feature = "format-1")]
        if self.format() == 1 && !S::IS_ZIGZAG {
            return super::format_1::signed(self);
        }
        self.integer().map(from_zigzag)
    }

    fn float<T: Real>(&mut self) -> Result<T> {
        let bits = match T::BITS {
            32 => self.take::<f32>().map(|value| value.to_bits().into()),
            _ => self.take::<f64>().map(f64::to_bits),
        };
        bits.map(T::from_bits).ok_or(Error::Malformed)
    }

    fn is_storing(&self) -> bool {
        self.stores()
    }
}

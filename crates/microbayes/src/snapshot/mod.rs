//! State that survives a reboot.
//!
//! Every estimator implements [`Snapshot`]. It saves to a buffer whose size is known at compile
//! time, and restores to continue with the same bits, on the same chip or on any other.
//!
//! A snapshot is a header, the estimator's *settings* (its prior and forgetting), its *state*, and
//! a CRC. The state starts with what is statistically meant, whose fields never change. Whatever
//! else the algorithm keeps follows in a [`Working`] part, which another release may skip.
//!
//! `docs/snapshot-format.md` gives the bytes. The `serde` feature sends the same fields through any
//! serde format, and refuses the same impossible values.

mod error;
mod fields;
#[cfg(feature = "format-1")]
pub(crate) mod format_1;
#[cfg(feature = "snapshot")]
mod frame;
mod layout;
mod sequence;

pub use error::{Error, Result};
pub use fields::{Reader, Working, Writer};
#[cfg(feature = "snapshot")]
pub use frame::{Decoder, Frame, save_notes};
pub use layout::{Layout, Model};
pub use sequence::{Resume, deserialize, serialize};

use crate::Real;

/// The version of the format that this library writes.
pub const FORMAT_VERSION: u8 = 2;

/// The first version that it reads.
const OLDEST_FORMAT: u8 = if cfg!(feature = "format-1") { 1 } else { FORMAT_VERSION };

/// The bytes that the header and the CRC add to a body.
pub const FRAME_BYTES: usize = 19;

/// The most bytes that this many floats and whole numbers take.
pub const fn field_bytes<T: Real>(floats: usize, integers: usize) -> usize {
    const LONGEST_VARINT: usize = 10;
    floats * (T::BITS as usize / 8) + integers * LONGEST_VARINT
}

/// The size of the largest snapshot that holds this many floats and whole numbers.
pub const fn max_bytes<T: Real>(floats: usize, integers: usize) -> usize {
    FRAME_BYTES + field_bytes::<T>(floats, integers)
}

/// An estimator that can be saved and restored.
///
/// Firmware needs only [`MAX_BYTES`](Self::MAX_BYTES), [`save`](Self::save) and
/// [`restore`](Self::restore). The other methods list an estimator's fields.
pub trait Snapshot {
    /// A buffer of this size holds any snapshot of this type.
    const MAX_BYTES: usize;

    /// The model, its sizes and its float.
    fn layout(&self) -> Layout;

    /// Writes what never changes: the prior, the forgetting and the like.
    fn write_settings(&self, out: &mut impl Writer);

    /// Writes what has been learned.
    fn write_state(&self, out: &mut impl Writer);

    /// Reads what [`write_state`](Self::write_state) wrote.
    ///
    /// It may change `self` only through [`Reader::store`], and must not rely on what it has
    /// stored: a restore calls it first with storing off, so that a refusal changes nothing and
    /// no second copy of the state is needed.
    ///
    /// # Errors
    /// [`Error::Impossible`] for a state that no readings could have led to.
    fn read_state(&mut self, input: &mut impl Reader) -> Result<()>;

    /// Saves to the start of `buffer`, and returns the part that was used.
    ///
    /// # Errors
    /// [`Error::BufferTooSmall`], which cannot happen with [`MAX_BYTES`](Self::MAX_BYTES).
    #[cfg(feature = "snapshot")]
    fn save<'a>(&self, buffer: &'a mut [u8]) -> Result<&'a [u8]> {
        frame::seal(self.layout(), buffer, |out| {
            self.write_settings(out);
            self.write_state(out);
        })
    }

    /// Carries on from the snapshot at the start of `bytes`, which may be a whole page of flash.
    ///
    /// # Errors
    /// If the snapshot is damaged, or was saved by another model or under other settings. The
    /// estimator is then as it was.
    #[cfg(feature = "snapshot")]
    fn restore(&mut self, bytes: &[u8]) -> Result<()> {
        let mut input = Frame::open_for(bytes, self.layout().model)?.body(self.layout())?;
        fields::expect_settings(self, &mut input)?;
        for pass in [input.dry_run(), input] {
            pass.finish(|input| self.read_state(input))?;
        }
        Ok(())
    }
}

/// An estimator that owns its settings, so that a snapshot alone can rebuild it.
pub trait FromSnapshot: Snapshot + Sized {
    /// The [`layout`](Snapshot::layout) of every value of this type.
    const LAYOUT: Layout;

    /// A new estimator with the settings that [`Snapshot::write_settings`] wrote.
    ///
    /// # Errors
    /// For settings that its constructor would refuse.
    fn read_settings(input: &mut impl Reader) -> Result<Self>;

    /// The estimator that was saved at the start of `bytes`, under whatever prior it had.
    ///
    /// # Errors
    /// If the snapshot is damaged, or was saved by another model.
    #[cfg(feature = "snapshot")]
    fn from_snapshot(bytes: &[u8]) -> Result<Self> {
        Frame::open_for(bytes, Self::LAYOUT.model)?.body(Self::LAYOUT)?.finish(|input| {
            let mut estimator = Self::read_settings(input)?;
            estimator.read_state(input)?;
            Ok(estimator)
        })
    }

    /// Lends `keep` the estimator that [`from_snapshot`](Self::from_snapshot) would give. The stack
    /// then holds one copy of it, where returning it takes several.
    ///
    /// # Errors
    /// The same.
    #[cfg(feature = "snapshot")]
    fn lend_from_snapshot<V>(bytes: &[u8], keep: impl FnOnce(&Self) -> V) -> Result<V> {
        let input = Frame::open_for(bytes, Self::LAYOUT.model)?.body(Self::LAYOUT)?;
        input.lend(Self::read_settings, keep)
    }
}

/// Implements `Serialize` and `Deserialize` for a type that is [`FromSnapshot`].
macro_rules! serde_by_snapshot {
    ([$($generics:tt)*] $estimator:ty $(where $($bounds:tt)*)?) => {
        impl<$($generics)*> serde::Serialize for $estimator $(where $($bounds)*)? {
            fn serialize<Out: serde::Serializer>(
                &self,
                serializer: Out,
            ) -> core::result::Result<Out::Ok, Out::Error> {
                $crate::snapshot::serialize(self, serializer)
            }
        }

        impl<'de, $($generics)*> serde::Deserialize<'de> for $estimator $(where $($bounds)*)? {
            fn deserialize<In: serde::Deserializer<'de>>(
                deserializer: In,
            ) -> core::result::Result<Self, In::Error> {
                $crate::snapshot::deserialize(deserializer)
            }
        }
    };
}

pub(crate) use serde_by_snapshot;

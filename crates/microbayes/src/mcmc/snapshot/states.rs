//! The numbers, arrays and tuples that states are made of.

use super::{Stored, store_fields};
use crate::Real;
use crate::mcmc::gibbs::for_tuples;
use crate::snapshot::{Error, Model, Reader, Result, Writer};

const WHAT: &str = "a chain's state";

macro_rules! store_scalars {
    ($($scalar:ty),+; $bytes:expr, |$out:ident, $value:ident| $write:expr, |$input:ident| $read:expr) => {
        $(#[allow(clippy::useless_conversion, reason = "one conversion serves every width")]
        impl Stored for $scalar {
            const MAX_BYTES: usize = $bytes;

            fn write(&self, $out: &mut impl Writer) {
                let $value = *self;
                $write;
            }

            fn read(&mut self, $input: &mut impl Reader) -> Result<()> {
                let value = $read;
                $input.store(self, value);
                Ok(())
            }
        })+
    };
}

store_scalars!(bool; 1, |out, value| out.flag(value), |input| input.flag(WHAT)?);
store_scalars!(u8, u16, u32, u64; (Self::BITS as usize).div_ceil(7),
    |out, value| out.integer(value.into()), |input| input.narrow(WHAT)?);
store_scalars!(i8, i16, i32, i64; (Self::BITS as usize).div_ceil(7),
    |out, value| out.signed(value.into()),
    |input| input.signed()?.try_into().map_err(|_| Error::Impossible { what: WHAT })?);
// A state where the density was invalid may have overflowed. It is kept as the largest float.
store_scalars!(f32, f64; size_of::<Self>(),
    |out, value| out.float(Self::MAX.lesser(value).greater(-Self::MAX)),
    |input| input.finite(WHAT)?);

impl<S: Stored, const N: usize> Stored for [S; N] {
    const MAX_BYTES: usize = N * S::MAX_BYTES;
    const SIZE: usize = N * S::SIZE;
    const MODEL: Model = S::MODEL;

    fn write_settings(&self, out: &mut impl Writer) {
        for member in self {
            member.write_settings(out);
        }
    }

    fn write(&self, out: &mut impl Writer) {
        for member in self {
            member.write(out);
        }
    }

    fn read(&mut self, input: &mut impl Reader) -> Result<()> {
        self.iter_mut().try_for_each(|member| member.read(input))
    }
}

macro_rules! store_tuple {
    ($($index:tt $member:ident),+) => {
        impl<$($member: Stored),+> Stored for ($($member),+) {
            const MAX_BYTES: usize = 0 $(+ $member::MAX_BYTES)+;
            const SIZE: usize = 0 $(+ $member::SIZE)+;

            fn write_settings(&self, out: &mut impl Writer) {
                $(self.$index.write_settings(out);)+
            }

            store_fields!($($index),+);
        }
    };
}

for_tuples!(store_tuple);

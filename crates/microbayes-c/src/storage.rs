//! The opaque structs in which C keeps the core's values.

use crate::boundary::{Checked, Misuse, give, input, require_size};
use crate::status::Result;

/// A tag, and room for a value. The methods ask for the contract in the crate's documentation.
///
/// # Safety
/// The struct starts with a `u32`, and [`value`](Self::value) gives room that fits a `Value`.
pub(crate) unsafe trait Storage: Sized {
    type Value;

    /// Marks a struct that holds a value. Each type has its own.
    const TAG: u32;

    unsafe fn value(this: *mut Self) -> *mut Self::Value;

    #[inline(always)]
    unsafe fn get<'a>(this: *const Self) -> Checked<&'a Self::Value> {
        // SAFETY: only `put` writes the tag, and it writes a value too.
        unsafe { Self::require_tag(this).map(|()| &*Self::value(this.cast_mut())) }
    }

    #[inline(always)]
    unsafe fn get_mut<'a>(this: *mut Self) -> Checked<&'a mut Self::Value> {
        // SAFETY: as in `get`.
        unsafe { Self::require_tag(this).map(|()| &mut *Self::value(this)) }
    }

    #[inline(always)]
    unsafe fn require_tag(this: *const Self) -> Checked {
        // SAFETY: the struct starts with its tag.
        let tag = unsafe { *input(this.cast::<u32>())? };
        if tag == Self::TAG { Ok(()) } else { Err(Misuse::Uninitialised) }
    }

    #[inline(always)]
    unsafe fn put(this: *mut Self, value: Self::Value) -> Result {
        // SAFETY: the struct starts with its tag, and has room for the value.
        unsafe {
            give::<u32>(this.cast(), Self::TAG)?;
            Self::value(this).write(value);
        }
        Ok(())
    }

    /// [`put`](Self::put), if C's `sizeof` is ours. It is not under another build's header.
    #[inline(always)]
    unsafe fn start(this: *mut Self, size: usize, value: Self::Value) -> Result {
        require_size(size, size_of::<Self>())?;
        // SAFETY: the contract is the same.
        unsafe { Self::put(this, value) }
    }

    /// [`start`](Self::start) with a copy of `value`, which does not pass through the stack.
    #[inline(always)]
    unsafe fn start_as(this: *mut Self, size: usize, value: &Self::Value) -> Result {
        require_size(size, size_of::<Self>())?;
        // SAFETY: as in `put`. A value is plain data, as C's own copies of a struct assume.
        unsafe {
            give::<u32>(this.cast(), Self::TAG)?;
            Self::value(this).copy_from_nonoverlapping(value, 1);
        }
        Ok(())
    }
}

/// Defines a constant that is also a symbol, from which the build writes `microbayes_sizes.h`.
macro_rules! size {
    ($name:ident = $value:expr) => {
        pub(crate) const $name: usize = $value;
        const _: () = {
            #[unsafe(export_name = stringify!($name))]
            static SYMBOL: u32 = $name as u32;
        };
    };
}

/// Defines a [`Storage`] of `$word`s for a `$value`. The `$id` is unique, and under 0x1000.
macro_rules! storage {
    ($(#[$doc:meta])* $name:ident($value:ty) in $word:ident, id $id:expr) => { pastey::paste! {
        size!([<$name:upper _WORDS>] = size_of::<$value>().div_ceil(size_of::<$word>()));
        const _: () = assert!(align_of::<$value>() <= align_of::<$word>());

        $(#[$doc])*
        #[repr(C)]
        pub struct $name {
            tag: u32,
            opaque: [core::mem::MaybeUninit<$word>; [<$name:upper _WORDS>]],
        }

        // SAFETY: the tag is first, and the words have the value's size and alignment.
        unsafe impl $crate::storage::Storage for $name {
            type Value = $value;

            // Sixteen bits load in one instruction.
            const TAG: u32 = 0xb000 + $id;

            #[inline(always)]
            unsafe fn value(this: *mut Self) -> *mut $value {
                // SAFETY: it points to this struct.
                unsafe { (&raw mut (*this).opaque).cast() }
            }
        }
    }};
}

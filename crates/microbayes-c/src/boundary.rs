//! Exported functions, and their pointers as checked references.
//!
//! The `unsafe` functions here all ask for the contract in the crate's documentation.

use core::hint::cold_path;
use core::mem::MaybeUninit;
use core::ptr::NonNull;

use crate::mbayes_status;

/// A bad argument. A status would share its word with the pointer in a `Result`, and choosing
/// between the two would cost a good call five instructions for each array.
#[derive(Clone, Copy)]
pub(crate) enum Misuse {
    NullPointer,
    WrongSize,
    Uninitialised,
}

pub(crate) type Checked<V = ()> = Result<V, Misuse>;

impl From<Misuse> for mbayes_status {
    #[inline(always)]
    fn from(misuse: Misuse) -> Self {
        cold_path();
        match misuse {
            Misuse::NullPointer => Self::MBAYES_NULL_POINTER,
            Misuse::WrongSize => Self::MBAYES_WRONG_SIZE,
            Misuse::Uninitialised => Self::MBAYES_UNINITIALISED,
        }
    }
}

/// Exports functions that return a status. A body gives a `Result`, and may call the `unsafe`
/// functions of this module and of [`Storage`](crate::storage::Storage) on its arguments.
macro_rules! export {
    ($($(#[$doc:meta])* fn $name:ident($($argument:ident: $kind:ty),* $(,)?) $body:block)*) => {$(
        $(#[$doc])*
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name($($argument: $kind),*) -> $crate::mbayes_status {
            #[allow(unused_unsafe, reason = "not every function takes a pointer")]
            $crate::status::of(
                #[inline(always)]
                // SAFETY: the caller keeps the crate's contract, which is all that a body needs.
                || unsafe { $body },
            )
        }
    )*};
}

#[inline(always)]
fn present<V>(pointer: *const V) -> Checked<NonNull<V>> {
    NonNull::new(pointer.cast_mut()).ok_or(Misuse::NullPointer)
}

#[inline(always)]
pub(crate) fn require_size(given: usize, needed: usize) -> Checked {
    if given == needed { Ok(()) } else { Err(Misuse::WrongSize) }
}

#[inline(always)]
pub(crate) unsafe fn input<'a, V>(pointer: *const V) -> Checked<&'a V> {
    // SAFETY: by the contract it points to a `V`.
    Ok(unsafe { present(pointer)?.as_ref() })
}

#[inline(always)]
pub(crate) unsafe fn in_out<'a, V>(pointer: *mut V) -> Checked<&'a mut V> {
    // SAFETY: by the contract it points to a `V` that nothing else uses.
    Ok(unsafe { present(pointer)?.as_mut() })
}

/// A place for an answer. Take it before changing any state, so that a refusal changes nothing.
#[inline(always)]
pub(crate) unsafe fn output<'a, V>(pointer: *mut V) -> Checked<&'a mut MaybeUninit<V>> {
    // SAFETY: by the contract it points to room for a `V`.
    unsafe { in_out(pointer.cast()) }
}

/// Writes the answer of a call that changes nothing else.
#[inline(always)]
pub(crate) unsafe fn give<V>(pointer: *mut V, answer: impl Into<V>) -> crate::status::Result {
    // SAFETY: the contract is the same.
    unsafe { output(pointer) }?.write(answer.into());
    Ok(())
}

#[inline(always)]
pub(crate) unsafe fn array<'a, V, const N: usize>(
    first: *const V,
    length: usize,
) -> Checked<&'a [V; N]> {
    let first = present(first)?;
    require_size(length, N)?;
    // SAFETY: by the contract there are `length` values.
    Ok(unsafe { first.cast().as_ref() })
}

/// [`output`], for an array.
#[inline(always)]
pub(crate) unsafe fn output_array<'a, V, const N: usize>(
    first: *mut V,
    length: usize,
) -> Checked<&'a mut MaybeUninit<[V; N]>> {
    require_size(length, N)?;
    // SAFETY: by the contract there is room for `length` values.
    unsafe { output(first.cast()) }
}

pub(crate) unsafe fn slice<'a, V>(first: *const V, length: usize) -> Checked<&'a [V]> {
    // No object is this large: it is a negative length, such as a failed read's.
    if length.saturating_mul(size_of::<V>()) > isize::MAX as usize {
        return Err(Misuse::WrongSize);
    }
    // SAFETY: by the contract there are `length` values.
    Ok(unsafe { NonNull::slice_from_raw_parts(present(first)?, length).as_ref() })
}

/// At most `most` of the bytes, zeroed first since C need not have initialised them.
pub(crate) unsafe fn blank<'a>(
    first: *mut u8,
    length: usize,
    most: usize,
) -> Checked<&'a mut [u8]> {
    let mut bytes = NonNull::slice_from_raw_parts(present(first)?, length.min(most));
    // SAFETY: by the contract there is room for `length` bytes that nothing else uses.
    unsafe {
        first.write_bytes(0, bytes.len());
        Ok(bytes.as_mut())
    }
}

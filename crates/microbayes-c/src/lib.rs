//! The C API of microbayes, in `float`. It checks pointers and sizes, and calls the core.
//!
//! # Safety
//! Every function has one contract. A pointer is null, or it points to an object of its type, or
//! to as many as the length beside it says. Nothing else changes that object during the call, and
//! what a call writes does not overlap its other arguments. Only this library writes the fields of
//! an opaque struct, though the whole may be copied or zeroed.
#![no_std]
#![allow(non_camel_case_types, reason = "types have the names that C sees")]

#[macro_use]
mod boundary;
#[macro_use]
mod storage;
#[macro_use]
mod estimator;
#[macro_use]
mod detector;
#[macro_use]
mod robust;

mod conjugate;
mod distribution;
mod kalman;
mod least_squares;
mod markov;
mod mixture;
mod regression;
mod sampler;
mod status;
mod sums;

use status::mbayes_status;

export! {
    /// Whether this chip's `float` arithmetic, in the calling task, gives the host's bits.
    fn mbayes_self_test() {
        Ok(microbayes::self_test::run::<f32>()?)
    }
}

/// The optimised library has no path to this, which `cargo xtask test-all` checks.
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    unsafe extern "C" {
        /// cbindgen:ignore
        safe fn abort() -> !;
    }
    abort()
}

// A hosted target's `core` names the routine that unwinds. Nothing unwinds, so it may be absent.
#[cfg(not(target_os = "none"))]
core::arch::global_asm!(".weak rust_eh_personality");

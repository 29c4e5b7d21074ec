//! What the harness's programs share: start-up, reporting through defmt, and the instruments.
#![no_std]

#[cfg_attr(target_arch = "arm", path = "cortex_m.rs")]
#[cfg_attr(target_arch = "riscv32", path = "riscv.rs")]
mod chip;
// The logger can panic, and its linker script keeps it in every program.
#[cfg(not(feature = "no-panic"))]
mod runner;
mod stack;

pub use chip::entry;
#[cfg(not(feature = "no-panic"))]
pub use runner::{arguments, exit, send, send_cost};
use scenarios::Instruments;

/// This chip's clock and stack gauge.
pub const INSTRUMENTS: Instruments = Instruments {
    start: chip::start,
    stop: chip::stop,
    thousand_nops,
    paint: stack::paint,
    used: stack::used,
};

#[expect(unsafe_code, reason = "one instruction, repeated")]
fn thousand_nops() {
    // SAFETY: a `nop` does nothing.
    unsafe { core::arch::asm!(".rept 1000", "nop", ".endr", options(nomem, nostack)) }
}

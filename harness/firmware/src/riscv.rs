//! The clock and the faults of a RISC-V. Under QEMU's `-icount shift=0`, `minstret` is exact.
#![expect(unsafe_code, reason = "board start-up")]

use core::sync::atomic::{AtomicU32, Ordering};

use riscv::register::minstret;
pub use riscv_rt::entry;

static STARTED: AtomicU32 = AtomicU32::new(0);

pub fn start() {
    STARTED.store(minstret::read() as u32, Ordering::Relaxed);
}

pub fn stop() -> u32 {
    (minstret::read() as u32).wrapping_sub(STARTED.load(Ordering::Relaxed))
}

#[inline]
pub fn stack_pointer() -> usize {
    let address;
    // SAFETY: this only copies a register. Without `nostack`, it comes after the caller's prologue.
    unsafe { core::arch::asm!("mv {}, sp", out(reg) address) };
    address
}

#[cfg(not(feature = "no-panic"))]
#[unsafe(export_name = "ExceptionHandler")]
extern "C" fn exception(_: &riscv_rt::TrapFrame) -> ! {
    panic!("an exception; the stack may have overflowed")
}

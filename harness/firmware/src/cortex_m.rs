//! The clock and the faults of a Cortex-M. Under QEMU's `-icount`, `SysTick` counts instructions.
#![expect(unsafe_code, reason = "board start-up")]

use cortex_m::peripheral::SYST;
pub use cortex_m_rt::entry;

const LONGEST: u32 = 0x00ff_ffff;
const ENABLE_ON_CORE_CLOCK: u32 = 0b101;
const WRAPPED: u32 = 1 << 16;

pub fn start() {
    // SAFETY: nothing else uses SysTick, and these values leave its interrupt off.
    unsafe {
        let timer = &*SYST::PTR;
        timer.rvr.write(LONGEST);
        timer.csr.write(ENABLE_ON_CORE_CLOCK);
        timer.cvr.write(0);
    }
}

pub fn stop() -> u32 {
    let left = SYST::get_current();
    // SAFETY: reading this register only clears the flag.
    let status = unsafe { (*SYST::PTR).csr.read() };
    assert!(status & WRAPPED == 0, "the operation is too long for SysTick's 24 bits");
    left.wrapping_neg() & LONGEST
}

#[inline]
pub fn stack_pointer() -> usize {
    let address;
    // SAFETY: this only copies a register. Without `nostack`, it comes after the caller's prologue.
    unsafe { core::arch::asm!("mov {}, sp", out(reg) address) };
    address
}

#[cfg(not(feature = "no-panic"))]
#[cortex_m_rt::exception(trampoline = false)]
unsafe fn HardFault() -> ! {
    panic!("a hard fault; the stack may have overflowed")
}

//! Links only if no probe can panic, since its panic handler calls a function that does not exist.
#![no_std]
#![no_main]

#[firmware::entry]
fn main() -> ! {
    loop {
        for probe in core::hint::black_box(scenarios::probes::ALL).as_flattened() {
            probe();
        }
    }
}

#[expect(unsafe_code, reason = "a C symbol")]
unsafe extern "C" {
    safe fn an_operation_can_panic(has_location: bool) -> !;
}

#[panic_handler]
fn panic(info: &core::panic::PanicInfo) -> ! {
    // Using the location keeps it in the object file, where the runner finds the line to blame.
    an_operation_can_panic(core::hint::black_box(info.location()).is_some())
}

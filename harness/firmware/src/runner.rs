//! Talking to the runner, through semihosting and defmt.

use defmt::{Display2Format, println};
use defmt_semihosting as _;
use scenarios::{Cost, Record};
use semihosting::experimental::env::Args;

/// The words that the runner gave QEMU for this program.
pub fn arguments() -> Args<64> {
    semihosting::experimental::env::args().expect("the arguments fit")
}

/// Sends a scenario's record to the runner.
pub fn send(record: Record) {
    match record {
        Record::Value { step, kind, bits, label } => {
            println!("value {=u32} {=str} {=u64} {=str}", step, kind.word(), bits, label);
        }
        Record::Note(text) => println!("note {}", Display2Format(&text)),
    }
}

/// Sends a measurement to the runner.
pub fn send_cost(Cost { operation, suffix, instructions, worst, stack_bytes, address }: Cost) {
    println!(
        "cost {=u64} {=u32} {=u64} {=usize} {=usize} {=usize} {=str}{=str}",
        instructions,
        operation.runs,
        worst,
        operation.state_bytes,
        stack_bytes,
        address,
        operation.name,
        suffix
    );
}

/// Ends the emulation.
pub fn exit() -> ! {
    semihosting::process::exit(0)
}

#[panic_handler]
fn panic(info: &core::panic::PanicInfo) -> ! {
    println!("panic {}", Display2Format(info));
    semihosting::process::exit(1)
}

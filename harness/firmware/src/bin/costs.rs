//! Measures the operations of the file that its argument names.
#![no_std]
#![no_main]

use scenarios::{Meter, Report, costs};

#[firmware::entry]
fn main() -> ! {
    let arguments = firmware::arguments();
    let name = (&arguments).flatten().next();
    let (_, measure) = costs::ALL.iter().find(|(known, _)| Some(*known) == name).expect("a file");
    let report = Report::new(&firmware::send);
    measure(&mut Meter::new(firmware::INSTRUMENTS, &firmware::send_cost, report))
        .expect("the measurement failed");
    firmware::exit()
}

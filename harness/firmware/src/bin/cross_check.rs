//! Runs the scenario that its arguments name, in the float that they name.
#![no_std]
#![no_main]

use scenarios::{Report, checks};

#[firmware::entry]
fn main() -> ! {
    let arguments = firmware::arguments();
    let mut words = (&arguments).flatten();
    let (name, float) = words.next().zip(words.next()).expect("a scenario and a float");
    checks::run(name, float, &mut Report::new(&firmware::send)).expect("the scenario failed");
    firmware::exit()
}

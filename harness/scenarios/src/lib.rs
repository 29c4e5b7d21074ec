//! What the harness runs, each written once for the host and every board.
//!
//! A file in `checks/` is a scenario of the cross-check, one in `costs/` measures operations, and
//! one in `probes/` joins the no-panic link. The build script finds them. What several files share
//! is in `shared/`.
#![no_std]
#![cfg_attr(not(test), warn(clippy::disallowed_methods))]
#![allow(clippy::missing_errors_doc, reason = "any error fails the scenario")]

mod meter;
mod report;

pub use meter::{Cost, Instruments, Meter, Operation};
pub use report::{Failure, Kind, Outcome, Record, Report};

/// What the files of the other folders share.
pub mod shared {
    include!(concat!(env!("OUT_DIR"), "/shared.rs"));
}

/// The scenarios: each file has `run<T: Real>(&mut Report) -> Outcome`.
#[cfg(feature = "checks")]
pub mod checks {
    /// A name, and the scenario in `f32` and in `f64`.
    pub type Entry = (&'static str, [fn(&mut crate::Report) -> crate::Outcome; 2]);

    include!(concat!(env!("OUT_DIR"), "/checks.rs"));

    /// Runs the scenario `name` in the float of this width, "f32" or "f64".
    pub fn run(name: &str, float: &str, report: &mut crate::Report) -> crate::Outcome {
        let (_, runs) = ALL.iter().find(|(known, _)| *known == name).expect("a known scenario");
        runs[usize::from(float == "f64")](report)
    }
}

/// The measurements: each file has `measure(&mut Meter) -> Outcome`.
#[cfg(feature = "costs")]
pub mod costs {
    /// A name, and what measures that file's operations.
    pub type Entry = (&'static str, fn(&mut crate::Meter) -> crate::Outcome);

    include!(concat!(env!("OUT_DIR"), "/costs.rs"));
}

/// The no-panic probes: each file has `probe<T: Real>()`, which is linked and never run.
#[cfg(feature = "probes")]
pub mod probes {
    /// A probe in `f32` and in `f64`.
    pub type Entry = [fn(); 2];

    include!(concat!(env!("OUT_DIR"), "/probes.rs"));

    /// A value of which the optimiser knows nothing.
    #[inline(always)]
    pub fn any<V>() -> V {
        let source: Option<fn() -> V> = core::hint::black_box(None);
        loop {
            if let Some(source) = core::hint::black_box(source) {
                return source();
            }
        }
    }

    /// Keeps the optimiser from dropping the work behind `value`.
    #[inline(always)]
    pub fn keep<V>(value: V) {
        core::hint::black_box(value);
    }
}

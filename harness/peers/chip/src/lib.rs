//! The workloads of the boards, which each program in `bin/` enters with one library.
//!
//! A program's argument names a workload. It reports on each of its entries that can do that job,
//! and is silent if none can.
#![no_std]

mod accuracy;
pub mod cmsis_dsp;
mod regression;
pub mod rls;
pub mod sampling;

pub use regression::{Learner, Reading, Update, WINDOW, lambda};
use scenarios::{Meter, Report};

/// A peer links `alloc`, though no update allocates.
#[global_allocator]
static HEAP: embedded_alloc::LlffHeap = embedded_alloc::LlffHeap::empty();

/// What a regression is asked to do.
#[derive(Clone, Copy)]
pub enum Job {
    /// Have the instructions of its update counted.
    Count {
        /// Whether it has a window.
        forgets: bool,
    },
    /// Fit a sensor that is hard on `f32`.
    Fit(accuracy::Sensor),
    /// Forget while its input stands still.
    Idle,
}

/// What the runner asks for.
#[derive(Clone, Copy)]
pub enum Workload {
    /// A regression.
    Regression {
        /// What it is to do.
        job: Job,
        /// The number of features.
        size: usize,
        /// Whether in `f64` rather than `f32`.
        is_double: bool,
    },
    /// A sampler on the standard correlated normal of this many dimensions.
    Metropolis(usize),
}

impl Workload {
    /// The one that the program's argument names.
    pub fn asked() -> Self {
        let arguments = firmware::arguments();
        (&arguments).flatten().next().and_then(Self::named).expect("a known workload")
    }

    fn named(name: &str) -> Option<Self> {
        let mut words = name.split('/');
        let accuracy = |job| Self::Regression { job, size: accuracy::SIZE, is_double: false };
        Some(match (words.next()?, words.next()?, words.next()) {
            ("accuracy", "adc-counts", None) => accuracy(Job::Fit(accuracy::adc_counts)),
            ("accuracy", "offset", None) => accuracy(Job::Fit(accuracy::offset)),
            ("accuracy", "idle", None) => accuracy(Job::Idle),
            ("metropolis", target, None) => {
                Self::Metropolis(target.strip_prefix("gaussian")?.parse().ok()?)
            }
            (kind @ ("regression" | "tracking"), size, variant) => Self::Regression {
                job: Job::Count { forgets: kind == "tracking" },
                size: size.parse().ok()?,
                is_double: variant == Some("f64"),
            },
            _ => return None,
        })
    }
}

/// Evaluates `call` with the constant `D` set to `size`.
#[macro_export]
macro_rules! at_size {
    ($size:ident, $D:ident => $call:expr) => {
        $crate::at_size!($size in [2, 3, 4, 7, 8, 13, 16, 24], $D => $call)
    };
    ($size:ident in [$($each:literal),*], $D:ident => $call:expr) => {
        match $size {
            $($each => {
                const $D: usize = $each;
                $call
            })*
            other => panic!("nothing is built for size {other}"),
        }
    };
}

/// What counts the instructions.
pub fn meter() -> Meter<'static> {
    Meter::new(firmware::INSTRUMENTS, &firmware::send_cost, report())
}

/// What sends values to the runner.
pub fn report() -> Report<'static> {
    Report::new(&firmware::send)
}

//! Counts the instructions of one update in other libraries, on the readings that ours gets.
//!
//! Each keeps its coefficients ready to use, as ours is asked to. None of them also learns the
//! noise level or refuses a bad reading. An operation's name is its workload, then the peer.
#![no_std]
#![no_main]

use core::hint::black_box;

use bayes_estimate::estimators::ud::UDState;
use bayes_estimate::noise::UncorrelatedNoise;
use flight_solver::rls::{CovarianceGuards, InverseQrRls, Rls};
use nalgebra::{SMatrix, SVector};
use nalgebra_034 as older;
use scenarios::shared::readings::readings;
use scenarios::{Meter, Operation, Report};

/// In units of the noise variance. The covariance forms lose their way under a weaker prior.
const PRIOR_VARIANCE: f32 = 100.0;

/// A peer links `alloc`, though no update allocates.
#[global_allocator]
static HEAP: embedded_alloc::LlffHeap = embedded_alloc::LlffHeap::empty();

/// Recursive least squares as an engineer would write it on nalgebra.
struct Textbook<const D: usize> {
    coefficients: SVector<f32, D>,
    covariance: SMatrix<f32, D, D>,
    lambda: f32,
}

impl<const D: usize> Textbook<D> {
    fn new(lambda: f32) -> Self {
        Self {
            coefficients: SVector::zeros(),
            covariance: SMatrix::identity() * PRIOR_VARIANCE,
            lambda,
        }
    }

    /// With matrix expressions, which are the quicker for few features.
    fn update<const FORGETS: bool>(&mut self, (x, y): &([f32; D], f32)) {
        let (spread, gain) = self.step(x, *y);
        self.covariance -= gain * spread.transpose();
        if FORGETS {
            self.covariance *= 1.0 / self.lambda;
        }
    }

    /// With a rank-one update in place.
    fn update_in_place<const FORGETS: bool>(&mut self, (x, y): &([f32; D], f32)) {
        let (spread, gain) = self.step(x, *y);
        let growth = if FORGETS { 1.0 / self.lambda } else { 1.0 };
        self.covariance.ger(-growth, &gain, &spread, growth);
    }

    #[inline(always)]
    fn step(&mut self, x: &[f32; D], y: f32) -> (SVector<f32, D>, SVector<f32, D>) {
        let x = SVector::from(*x);
        let spread = self.covariance * x;
        let gain = spread * (1.0 / (self.lambda + x.dot(&spread)));
        self.coefficients += gain * (y - x.dot(&self.coefficients));
        (spread, gain)
    }
}

/// An estimator of the readings' slope, which is 1.
trait Slope {
    fn slope(&self) -> f32;
}

impl<const D: usize> Slope for Textbook<D> {
    fn slope(&self) -> f32 {
        self.coefficients[1]
    }
}

impl<const D: usize> Slope for Rls<D, 1> {
    fn slope(&self) -> f32 {
        self.params()[1]
    }
}

impl<const D: usize> Slope for InverseQrRls<D, 1> {
    fn slope(&self) -> f32 {
        self.params()[1]
    }
}

impl<const D: usize> Slope for UDState<f32, nalgebra::Const<D>> {
    fn slope(&self) -> f32 {
        self.x[1]
    }
}

fn count<S: Slope, const D: usize>(
    meter: &mut Meter,
    name: &'static str,
    state: S,
    update: fn(&mut S, &([f32; D], f32)),
) {
    let operation = Operation { name, state_bytes: size_of::<S>(), warm_up: 64, runs: 64 };
    let mut state = black_box(state);
    meter.measure(operation, &mut state, readings(0.0), update);
    // Soft floats are quick on NaN, so a peer that has diverged would look fast. This is 5 sd.
    assert!((state.slope() - 1.0).abs() < 0.1, "{name} has a slope of {}", state.slope());
}

/// The peers' bounds on their sizes cannot be met generically, so each size is written out.
macro_rules! size {
    ($meter:ident, $size:literal) => {{
        #[inline(never)]
        fn measure(meter: &mut Meter) {
            size!(meter, $size, "regression", 1.0, false);
            size!(meter, $size, "tracking", 0.999, true);
            let covariance = SMatrix::<f32, $size, $size>::identity() * PRIOR_VARIANCE;
            let filter = UDState::new(covariance, SVector::zeros());
            count(
                meter,
                concat!("regression/", $size, " bayes_estimate, UD"),
                filter,
                |filter, (x, y)| {
                    let x = SVector::<f32, $size>::from(*x);
                    let (error, noise) =
                        ([y - x.dot(&filter.x)], UncorrelatedNoise { q: [1.0].into() });
                    _ = filter.observe_innovation::<nalgebra::U1>(
                        &error.into(),
                        &x.transpose(),
                        &noise,
                    );
                },
            );
        }
        measure(&mut $meter);
    }};
    ($meter:ident, $size:literal, $workload:literal, $lambda:literal, $forgets:literal) => {
        let name = concat!($workload, "/", $size, " nalgebra, textbook");
        count($meter, name, Textbook::<$size>::new($lambda), Textbook::update::<$forgets>);
        let name = concat!($workload, "/", $size, " nalgebra, in place");
        count($meter, name, Textbook::<$size>::new($lambda), Textbook::update_in_place::<$forgets>);
        // Its default limit on each step's shrinkage ends in NaN on these readings, so it is off.
        let guards = CovarianceGuards { cov_min: f32::INFINITY, ..CovarianceGuards::default() };
        let rls = Rls::<$size, 1>::new(PRIOR_VARIANCE, $lambda, guards);
        count($meter, concat!($workload, "/", $size, " flight-solver"), rls, |rls, (x, y)| {
            rls.update(&older::SVector::<f32, $size>::from(*x), &[*y].into());
        });
        let rls = InverseQrRls::<$size, 1>::new(PRIOR_VARIANCE, $lambda);
        count($meter, concat!($workload, "/", $size, " flight-solver, QR"), rls, |rls, (x, y)| {
            rls.update(&older::SVector::<f32, $size>::from(*x), &[*y].into());
        });
    };
}

#[firmware::entry]
fn main() -> ! {
    let report = Report::new(&firmware::send);
    let mut meter = Meter::new(firmware::INSTRUMENTS, &firmware::send_cost, report);
    size!(meter, 2);
    size!(meter, 4);
    size!(meter, 8);
    size!(meter, 16);
    firmware::exit()
}

//! Recursive least squares on the vector functions of CMSIS-DSP.
#![no_std]
#![no_main]

use core::array;

use peers_chip::cmsis_dsp::{Dsp, Scratch, scale};
use peers_chip::{Job, Learner, Reading, Workload, at_size, lambda};

struct Rls<T, const D: usize> {
    coefficients: [T; D],
    covariance: [[T; D]; D],
    lambda: T,
    /// 1 / λ.
    growth: T,
    scratch: Scratch<T, D>,
}

impl<T: Dsp, const D: usize> Rls<T, D> {
    fn new(prior_variance: T, forgets: bool) -> Self {
        let row = |i| array::from_fn(|j| if i == j { prior_variance } else { T::ZERO });
        let (zeros, lambda) = ([T::ZERO; D], lambda(forgets));
        Self {
            coefficients: zeros,
            covariance: array::from_fn(row),
            lambda,
            growth: T::ONE / lambda,
            scratch: Scratch::EMPTY,
        }
    }

    fn update<const FORGETS: bool>(&mut self, (x, y): &Reading<T, D>) {
        self.scratch.learn(&mut self.coefficients, &mut self.covariance, x, *y, self.lambda);
        if FORGETS {
            scale(self.covariance.as_flattened_mut(), self.growth);
        }
    }
}

fn enter<T: Dsp, const D: usize>(job: Job) {
    Learner {
        name: "CMSIS-DSP",
        new: Rls::<T, D>::new,
        regression: Rls::update::<false>,
        tracking: Some(Rls::update::<true>),
        coefficients: |rls| rls.coefficients,
        is_uneven: false,
    }
    .enter(job);
}

#[firmware::entry]
fn main() -> ! {
    if let Workload::Regression { job, size, is_double } = Workload::asked() {
        at_size!(size, D => if is_double { enter::<f64, D>(job) } else { enter::<f32, D>(job) });
    }
    firmware::exit()
}

//! Recursive least squares on nalgebra.
#![no_std]
#![no_main]

use microbayes::Real;
use nalgebra::RealField;
use peers_chip::rls::Rls;
use peers_chip::{Job, Learner, Update, Workload, at_size};

fn enter<T: Real + RealField, const D: usize>(job: Job) {
    let form = |name, regression: Update<Rls<T, D>, T, D, ()>, tracking| {
        Learner {
            name,
            new: Rls::new,
            regression,
            tracking: Some(tracking),
            coefficients: |rls| rls.coefficients.into(),
            is_uneven: false,
        }
        .enter(job);
    };
    form("nalgebra, textbook", Rls::textbook::<false>, Rls::textbook::<true>);
    form("nalgebra, in place", Rls::in_place::<false>, Rls::in_place::<true>);
    form("nalgebra, symmetric", Rls::symmetric::<false>, Rls::symmetric::<true>);
}

#[firmware::entry]
fn main() -> ! {
    if let Workload::Regression { job, size, is_double } = Workload::asked() {
        at_size!(size, D => if is_double { enter::<f64, D>(job) } else { enter::<f32, D>(job) });
    }
    firmware::exit()
}

//! Our integer sums, beside sums of floats and recursive least squares. The program's argument names
//! the workload.
#![no_std]
#![no_main]

mod solvers;

use core::hint::black_box;

use microbayes::sums::{Buffered, Sums};
use microbayes::{Pcg32, Size, Supported};
use microbayes_math::variate::uniform;
use nalgebra::SVector;
use peers_chip::rls::Rls;
use peers_chip::{meter, report};
use scenarios::Operation;
use solvers::{Counts, FloatSums, Solver};

/// The noise is uniform within this many counts.
const NOISE: f32 = 4.0;
const WARM_UP: u32 = 32;

/// What is measured.
#[derive(Clone, Copy, PartialEq)]
enum Job {
    Observe,
    Solve,
    /// Each reading, with a solve after this many.
    Every(u32),
    /// The error after 10,000 readings at a set point.
    Error,
}

/// Features within `swing` of `centre`, and a reading that follows the first.
fn counts<const N: usize>(centre: f32, swing: f32) -> impl FnMut(u32) -> Counts<N> {
    let mut rng = Pcg32::new(1, 1);
    move |_| {
        let mut within = |reach: f32| reach * (2.0 * uniform::<f32, _>(&mut rng) - 1.0);
        let x = [(); N].map(|()| (centre + within(swing)) as i16);
        (x, (300.0 + 0.5 * f32::from(x[0]) + within(NOISE)) as i16)
    }
}

/// The largest error of any fitted value against least squares in `f64`, in that value's posterior
/// sds.
fn error<S: Solver<D, N>, const D: usize, const N: usize>(
    solver: &mut S,
    rows: impl Iterator<Item = Counts<N>>,
) -> f64 {
    let mut exact = <FloatSums<f64, D> as Solver<D, N>>::new();
    rows.for_each(|row| Solver::<D, N>::observe(&mut exact, &solvers::with_constant(row, 1.0)));
    let Some((found, right)) = solver.solve().zip(Solver::<D, N>::solve(&mut exact)) else {
        return f64::INFINITY;
    };
    let gap = SVector::from(S::coefficients(found)) - right;
    exact.products.fill_upper_triangle_with_lower_triangle();
    let noise_variance = f64::from(NOISE * NOISE / 3.0);
    libm::sqrt(gap.dot(&(exact.products * gap)) / noise_variance).min(f64::INFINITY)
}

/// A solver, and the readings that are left until its next solve.
struct Loop<S> {
    solver: S,
    left: u32,
    every: u32,
}

#[inline(never)]
fn enter<S: Solver<D, N>, const D: usize, const N: usize>(job: Job) {
    let source = || if job == Job::Error { counts::<N>(2048.0, 30.0) } else { counts(0.0, 1000.0) };
    let (mut solver, mut next) = (S::new(), source());
    let mut next = |index| S::row(next(index));
    let first_rows = if job == Job::Error { 10_000 } else { WARM_UP };
    (0..first_rows).for_each(|index| solver.observe(&next(index)));

    let runs = if let Job::Every(every) = job { every.max(32) } else { 32 };
    let operation = Operation { name: S::NAME, state_bytes: size_of::<S>(), warm_up: 0, runs };
    let rows = match job {
        Job::Error => {
            let rows = (0..first_rows).map(source());
            return report().float(S::NAME, error(&mut solver, rows));
        }
        Job::Solve if S::IS_RECURSIVE => return,
        Job::Solve => {
            meter().measure(operation, &mut solver, drop, black_box(|solver, ()| solver.solve()));
            first_rows
        }
        Job::Every(every) if !S::IS_RECURSIVE => {
            let mut state = Loop { solver, left: every, every };
            let step: fn(&mut Loop<S>, &S::Row) = |state, row| {
                state.solver.observe(row);
                state.left -= 1;
                if state.left == 0 {
                    state.left = state.every;
                    solve_aside(&mut state.solver);
                }
            };
            meter().measure(operation, &mut state, next, black_box(step));
            solver = state.solver;
            first_rows + runs
        }
        Job::Observe | Job::Every(_) => {
            meter().measure(operation, &mut solver, next, black_box(S::observe));
            first_rows + runs
        }
    };
    report().integer("is right", error(&mut solver, (0..rows).map(source())) < 0.5);
}

/// Out of line, so that the other readings do not pay for its stack frame.
#[inline(never)]
fn solve_aside<S: Solver<D, N>, const D: usize, const N: usize>(solver: &mut S) {
    black_box(&solver.solve());
}

fn compare<const D: usize, const N: usize>(variant: &str)
where
    Size<D>: Supported,
{
    let job = match (variant, variant.strip_prefix("every-")) {
        ("solve", _) => Job::Solve,
        ("error", _) => Job::Error,
        (_, Some(every)) => Job::Every(every.parse().expect("a count")),
        _ => Job::Observe,
    };
    match variant {
        "buffered" => enter::<Buffered<D>, D, N>(job),
        "i32" => enter::<Sums<i32, D>, D, N>(job),
        "f32" => enter::<Sums<f32, D>, D, N>(job),
        _ => enter::<Sums<i16, D>, D, N>(job),
    }
    enter::<Rls<f32, D>, D, N>(job);
    enter::<FloatSums<f32, D>, D, N>(job);
    // These are what an error is measured against.
    if job != Job::Error {
        enter::<FloatSums<f64, D>, D, N>(job);
    }
}

#[firmware::entry]
fn main() -> ! {
    let arguments = firmware::arguments();
    let mut words = (&arguments).flatten().next().expect("a workload").split('/').skip(1);
    match (words.next(), words.next().unwrap_or_default()) {
        (Some("2"), variant) => compare::<2, 1>(variant),
        (Some("4"), variant) => compare::<4, 3>(variant),
        (Some("8"), variant) => compare::<8, 7>(variant),
        _ => panic!("there is no such workload"),
    }
    firmware::exit()
}

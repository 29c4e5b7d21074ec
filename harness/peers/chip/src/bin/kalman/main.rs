//! One step of our Kalman filter and of each peer's. The program's argument names the workload.
#![no_std]
#![no_main]

mod cmsis_dsp;
mod peers;

use core::hint::black_box;

use microbayes::{Size, Supported};
use peers::{Contest, Input, Problem, enter_peers};
use peers_chip::{meter, report};
use scenarios::Operation;
use scenarios::shared::kalman::{
    self, DRIFT_VARIANCE, Dense, Drifting, Kinematic, NOISE_SD, System,
};
use scenarios::shared::readings::readings;

/// The covariance forms are this close to each other on so mild a problem, in noise sds.
const AGREEMENT: f32 = 0.01;

/// Counts each filter's instructions, and checks that it ends where the first one did.
struct Count<const N: usize> {
    first: Option<[f32; N]>,
}

impl<const N: usize, const M: usize> Contest<N, M> for Count<N> {
    #[inline(never)]
    fn enter<S>(
        &mut self,
        name: &'static str,
        mut filter: S,
        step: fn(&mut S, &Input<N, M>),
        mean: fn(&S) -> [f32; N],
    ) {
        let operation = Operation { name, state_bytes: size_of::<S>(), warm_up: 16, runs: 32 };
        let (mut features, mut values) = (readings::<N>(0.0), kalman::readings::<M>());
        let input = |index| ([features(index).0; M], values(index));
        meter().measure(operation, &mut filter, input, black_box(step));
        let mean = mean(&filter);
        let mut pairs = self.first.get_or_insert(mean).iter().zip(mean);
        report().integer("is right", pairs.all(|(a, b)| (a - b).abs() < AGREEMENT * NOISE_SD));
    }
}

fn problem<const N: usize, const M: usize>(
    System { transition, observation }: System<N, M>,
) -> Problem<N, M> {
    let (drift_variances, noise_variance) = ([DRIFT_VARIANCE; N], NOISE_SD * NOISE_SD);
    Problem { transition, observation, drift_variances, noise_variance, start_variance: 1.0 }
}

fn dense<const N: usize, const M: usize>(count: &mut Count<N>) -> Problem<N, M>
where
    Size<N>: Supported,
{
    let ours = Dense::<N, M>::new(&System::dense()).expect("a sound model");
    count.enter(
        "microbayes",
        ours,
        |ours, (_, y)| _ = ours.step(y),
        |ours| ours.filter.mean().expect("a mean"),
    );
    problem(System::dense())
}

fn kinematic<const N: usize, const K: usize>(count: &mut Count<N>) -> Problem<N, 3>
where
    Size<N>: Supported,
{
    let ours = Kinematic::<N, 3, K>::new().expect("a sound model");
    count.enter(
        "microbayes",
        ours,
        |ours, (_, y)| _ = ours.step(y),
        |ours| ours.filter.mean().expect("a mean"),
    );
    problem(System::kinematic())
}

fn drifting<const N: usize>(count: &mut Count<N>) -> Problem<N, 1>
where
    Size<N>: Supported,
{
    let ours = Drifting::<N>::new().expect("a sound model");
    count.enter(
        "microbayes",
        ours,
        |ours, ([x], [y])| _ = ours.step(x, *y),
        |ours| ours.0.mean().expect("a mean"),
    );
    problem(System { transition: nalgebra::SMatrix::identity().data.0, observation: [[0.0; N]] })
}

/// Enters ours, which gives the problem, and then the peers.
macro_rules! compare {
    ($ours:expr, $n:literal x $m:literal, $regression:literal) => {{
        let count = &mut Count { first: None };
        let problem = &$ours(count);
        enter_peers!(count, problem, $n x $m, $regression);
        cmsis_dsp::enter::<$n, $m, $regression>(count, problem);
    }};
}

#[firmware::entry]
fn main() -> ! {
    match (&firmware::arguments()).flatten().next().expect("a workload") {
        "kalman/2x1" => compare!(dense::<2, 1>, 2 x 1, false),
        "kalman/6x3" => compare!(dense::<6, 3>, 6 x 3, false),
        "kalman/9x3" => compare!(dense::<9, 3>, 9 x 3, false),
        "kalman/6x3/kinematic" => compare!(kinematic::<6, 2>, 6 x 3, false),
        "kalman/9x3/kinematic" => compare!(kinematic::<9, 3>, 9 x 3, false),
        "drift/6" => compare!(drifting::<6>, 6 x 1, true),
        "drift/13" => compare!(drifting::<13>, 13 x 1, true),
        other => panic!("there is no workload {other}"),
    }
    firmware::exit()
}

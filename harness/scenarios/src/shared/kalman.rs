//! The systems on which Kalman filters are measured, ours and the peers', and our step on each.

use core::array::from_fn;

use microbayes::state_space::{
    Coefficient, Covariance, Kalman, Model, Mover, Own, Part, Sensor, Transition,
};
use microbayes::{Pcg32, Result, Size, Supported};
use microbayes_math::variate;

/// The time between readings.
const STEP: f32 = 0.01;

/// The variance that each state gains in a step.
pub const DRIFT_VARIANCE: f32 = 1e-4;

/// The sd of each reading's noise.
pub const NOISE_SD: f32 = 0.1;

/// `N` states, of which `M` combinations are read at each step. All start at 0 ± 1.
#[derive(Clone, Copy)]
pub struct System<const N: usize, const M: usize> {
    /// F, by rows.
    pub transition: [[f32; N]; N],
    /// H, by rows.
    pub observation: [[f32; N]; M],
}

impl<const N: usize, const M: usize> System<N, M> {
    /// A stable system with no zero in its matrices.
    pub fn dense() -> Self {
        let mut rng = Pcg32::new(2, 1);
        let mut swing = || 2.0 * variate::uniform::<f32, _>(&mut rng) - 1.0;
        let transition = from_fn(|i| from_fn(|j| 0.9 * f32::from(i == j) + 0.02 * swing()));
        Self { transition, observation: from_fn(|_| from_fn(|_| swing())) }
    }

    /// `M` chains, in which each state is the rate of the one before it. The first of each is read.
    pub fn kinematic() -> Self {
        let is_rate = |i: usize, j: usize| j == i + 1 && !j.is_multiple_of(N / M);
        let entry = |i, j| if is_rate(i, j) { STEP } else { f32::from(i == j) };
        Self {
            transition: from_fn(|i| from_fn(|j| entry(i, j))),
            observation: from_fn(|i| from_fn(|j| f32::from(j == i * N / M))),
        }
    }
}

/// Readings that swing about zero.
pub fn readings<const M: usize>() -> impl FnMut(u32) -> [f32; M] {
    let mut rng = Pcg32::new(1, 1);
    move |_| from_fn(|_| NOISE_SD * variate::normal::<f32, _>(&mut rng))
}

/// As the peers, it starts from a guess and sums no evidence.
fn filter<const N: usize, P: Part<f32>>(parts: P) -> Result<Kalman<f32, N, P>>
where
    Size<N>: Supported,
{
    Kalman::start(Model::new(parts, NOISE_SD).starting_at([0.0; N], [1.0; N]).without_evidence())
}

fn sensors<const N: usize, const M: usize>(system: &System<N, M>) -> Result<[Sensor<f32, N>; M]> {
    let mut sensors = [Sensor::of_state(0, NOISE_SD)?; M];
    for (sensor, &row) in sensors.iter_mut().zip(&system.observation) {
        *sensor = Sensor::new(row, NOISE_SD)?;
    }
    Ok(sensors)
}

/// Our filter on a system's own matrices.
pub struct Dense<const N: usize, const M: usize>
where
    Size<N>: Supported,
{
    /// What changes.
    pub filter: Kalman<f32, N>,
    transition: Transition<f32, N>,
    sensors: [Sensor<f32, N>; M],
}

impl<const N: usize, const M: usize> Dense<N, M>
where
    Size<N>: Supported,
{
    /// Before the first step.
    pub fn new(system: &System<N, M>) -> Result<Self> {
        let noise = Covariance::diagonal([DRIFT_VARIANCE; N])?;
        let transition = Transition::new(system.transition, noise);
        Ok(Self { filter: filter(Own)?, transition, sensors: sensors(system)? })
    }

    /// One advance, and a reading from each sensor.
    pub fn step(&mut self, readings: &[f32; M]) -> bool {
        let mut pairs = self.sensors.iter().zip(readings);
        self.filter.advance_by(&self.transition).is_ok()
            && pairs.all(|(sensor, &reading)| self.filter.observe_from(sensor, reading).is_ok())
    }
}

/// One chain of [`System::kinematic`], as a part.
#[derive(Clone, Copy)]
pub struct Chain<const K: usize>;

impl<const K: usize> Part<f32> for Chain<K> {
    fn states(&self) -> usize {
        K
    }

    #[inline(always)]
    fn advance(&self, elapsed: f32, mover: &mut impl Mover<f32>) -> Result<()> {
        let change = from_fn(|i| from_fn(|j| if j == i + 1 { elapsed } else { 0.0 }));
        let noise = Covariance::diagonal([DRIFT_VARIANCE / STEP * elapsed; K])?;
        mover.step(&Transition::<f32, K>::changing(change, noise));
        Ok(())
    }
}

/// Our filter on `M` chains of `K` states, which are `N` in all.
pub struct Kinematic<const N: usize, const M: usize, const K: usize>
where
    Size<N>: Supported,
{
    /// What changes.
    pub filter: Kalman<f32, N, [Chain<K>; M]>,
    elapsed: f32,
    sensors: [Sensor<f32, N>; M],
}

impl<const N: usize, const M: usize, const K: usize> Kinematic<N, M, K>
where
    Size<N>: Supported,
{
    /// Before the first step.
    pub fn new() -> Result<Self> {
        let sensors = sensors(&System::kinematic())?;
        Ok(Self { filter: filter([Chain; M])?, elapsed: STEP, sensors })
    }

    /// One advance, and a reading from each sensor.
    pub fn step(&mut self, readings: &[f32; M]) -> bool {
        let mut pairs = self.sensors.iter().zip(readings);
        self.filter.advance(self.elapsed).is_ok()
            && pairs.all(|(sensor, &reading)| self.filter.observe_from(sensor, reading).is_ok())
    }
}

/// Our filter on `D` coefficients that drift.
pub struct Drifting<const D: usize>(pub Kalman<f32, D, [Coefficient<f32>; D]>)
where
    Size<D>: Supported;

impl<const D: usize> Drifting<D>
where
    Size<D>: Supported,
{
    /// Before the first step.
    pub fn new() -> Result<Self> {
        filter([Coefficient::new(microbayes::math::sqrt(DRIFT_VARIANCE)); D]).map(Self)
    }

    /// One advance, and a reading with its features.
    pub fn step(&mut self, features: &[f32; D], reading: f32) -> bool {
        self.0.advance(1.0).is_ok() && self.0.observe_at(features, reading).is_ok()
    }
}

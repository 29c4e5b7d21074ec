//! Each peer's Kalman filter in `f32`. The boards count their instructions, and the host their errors.

use core::array::from_fn;

use adskalman::{
    CovarianceUpdateMethod, ObservationModel, StateAndCovariance, TransitionModelLinearNoControl,
};
use kfilter::measurement::LinearMeasurement;
use kfilter::{KalmanFilter, KalmanLinearNoInput, KalmanPredict, KalmanUpdate};
use minikalman::buffers::types::*;
use minikalman::prelude::{MatrixData, MatrixDataArray};
use minikalman::regular::{RegularKalmanBuilder, RegularObservationBuilder};
use nalgebra::{Const, DimMin, SMatrix, SVector};

/// A model whose states start at zero, and whose noises are independent.
#[derive(Clone, Copy)]
pub struct Problem<const N: usize, const M: usize> {
    /// F, by rows.
    pub transition: [[f32; N]; N],
    /// H, by rows.
    pub observation: [[f32; N]; M],
    /// The diagonal of Q.
    pub drift_variances: [f32; N],
    /// Each reading's noise variance.
    pub noise_variance: f32,
    /// Each state's variance at the start.
    pub start_variance: f32,
}

/// H, which only a regression reads anew at each step, and the readings.
pub type Input<const N: usize, const M: usize> = ([[f32; N]; M], [f32; M]);

/// Something to do with each filter.
pub trait Contest<const N: usize, const M: usize> {
    /// `step` is one advance and the readings, and `mean` gives the states.
    fn enter<S>(
        &mut self,
        name: &'static str,
        filter: S,
        step: fn(&mut S, &Input<N, M>),
        mean: fn(&S) -> [f32; N],
    );
}

/// The matrix with these rows.
pub fn matrix<const R: usize, const C: usize>(rows: &[[f32; C]; R]) -> SMatrix<f32, R, C> {
    SMatrix::<f32, C, R>::from(*rows).transpose()
}

/// The matrices, as nalgebra and adskalman take them.
struct Matrices<const N: usize, const M: usize> {
    f: SMatrix<f32, N, N>,
    ft: SMatrix<f32, N, N>,
    q: SMatrix<f32, N, N>,
    h: SMatrix<f32, M, N>,
    ht: SMatrix<f32, N, M>,
    r: SMatrix<f32, M, M>,
}

impl<const N: usize, const M: usize> Matrices<N, M> {
    fn of(problem: &Problem<N, M>) -> Self {
        let (f, h) = (matrix(&problem.transition), matrix(&problem.observation));
        let q = SMatrix::from_diagonal(&problem.drift_variances.into());
        Self {
            f,
            ft: f.transpose(),
            q,
            h,
            ht: h.transpose(),
            r: SMatrix::identity() * problem.noise_variance,
        }
    }

    fn read_rows(&mut self, rows: &[[f32; N]; M]) {
        (self.h, self.ht) = (matrix(rows), SMatrix::from(*rows));
    }
}

impl<const N: usize, const M: usize> TransitionModelLinearNoControl<f32, Const<N>>
    for Matrices<N, M>
{
    fn F(&self) -> &SMatrix<f32, N, N> {
        &self.f
    }

    fn FT(&self) -> &SMatrix<f32, N, N> {
        &self.ft
    }

    fn Q(&self) -> &SMatrix<f32, N, N> {
        &self.q
    }
}

impl<const N: usize, const M: usize> ObservationModel<f32, Const<N>, Const<M>> for Matrices<N, M>
where
    Const<M>: DimMin<Const<M>, Output = Const<M>>,
{
    fn H(&self) -> &SMatrix<f32, M, N> {
        &self.h
    }

    fn HT(&self) -> &SMatrix<f32, N, M> {
        &self.ht
    }

    fn R(&self) -> &SMatrix<f32, M, M> {
        &self.r
    }
}

/// The textbook's equations, a reading at a time. Written by hand, a `REGRESSION` can leave F out.
pub fn nalgebra<const N: usize, const M: usize, const REGRESSION: bool>(
    contest: &mut impl Contest<N, M>,
    problem: &Problem<N, M>,
) {
    let start = SMatrix::<f32, N, N>::identity() * problem.start_variance;
    contest.enter(
        if REGRESSION { "nalgebra, with no F" } else { "nalgebra" },
        (Matrices::of(problem), SVector::<f32, N>::zeros(), start),
        |(model, x, p), (rows, readings)| {
            if REGRESSION {
                (0..N).for_each(|i| p[(i, i)] += model.q[(i, i)]);
            } else {
                (*x, *p) = (model.f * *x, model.f * *p * model.ft + model.q);
            }
            for (i, reading) in readings.iter().enumerate() {
                let h: SVector<f32, N> =
                    if REGRESSION { rows[i].into() } else { model.ht.column(i).into() };
                let spread = *p * h;
                let gain = spread * (h.dot(&spread) + model.r[(i, i)]).recip();
                *x += gain * (reading - h.dot(x));
                *p -= gain * spread.transpose();
            }
        },
        |(_, x, _)| (*x).into(),
    );
}

/// adskalman, in its quickest form or in Joseph's, which is its default.
pub fn adskalman<const N: usize, const M: usize, const REGRESSION: bool, const JOSEPH: bool>(
    contest: &mut impl Contest<N, M>,
    problem: &Problem<N, M>,
) where
    Const<M>: DimMin<Const<M>, Output = Const<M>>,
{
    let start = SMatrix::<f32, N, N>::identity() * problem.start_variance;
    contest.enter(
        if JOSEPH { "adskalman, Joseph form" } else { "adskalman" },
        (Matrices::of(problem), StateAndCovariance::new(SVector::<f32, N>::zeros(), start)),
        |(model, state), (rows, readings)| {
            if REGRESSION {
                model.read_rows(rows);
            }
            let form = if JOSEPH {
                CovarianceUpdateMethod::JosephForm
            } else {
                CovarianceUpdateMethod::OptimalKalman
            };
            if let Ok(next) = model.update(&model.predict(state), &(*readings).into(), form) {
                *state = next;
            }
        },
        |(_, state)| (*state.state()).into(),
    );
}

/// The UD filter of bayes_estimate. Its bounds can be met only by sizes that are literals.
macro_rules! enter_bayes_estimate {
    ($contest:expr, $problem:expr, $n:literal, $regression:literal) => {{
        use ::bayes_estimate::estimators::ud::UDState;
        use ::bayes_estimate::noise::{CoupledNoise, UncorrelatedNoise};
        use ::nalgebra::{Const, SMatrix, SVector, U1};

        let (problem, identity) = ($problem, SMatrix::<f32, $n, $n>::identity());
        let filter =
            UDState::<f32, Const<$n>>::new(identity * problem.start_variance, [0.0; $n].into());
        let noise = CoupledNoise::<f32, Const<$n>, Const<$n>> {
            q: problem.drift_variances.into(),
            G: identity,
        };
        $contest.enter(
            "bayes_estimate",
            (peers::matrix(&problem.transition), *problem, noise, filter),
            |(f, problem, noise, filter), (rows, readings)| {
                _ = filter.predict::<Const<$n>>(f, &(*f * filter.x), noise);
                // Each of its innovations must allow for the readings before it.
                for (row, reading) in
                    if $regression { rows } else { &problem.observation }.iter().zip(readings)
                {
                    let h = SVector::<f32, $n>::from(*row);
                    let noise = UncorrelatedNoise::<f32, U1> { q: [problem.noise_variance].into() };
                    let error = [reading - h.dot(&filter.x)];
                    _ = filter.observe_innovation::<U1>(&error.into(), &h.transpose(), &noise);
                }
            },
            |(.., filter)| filter.x.into(),
        );
    }};
}

/// kfilter, which has an older nalgebra.
pub fn kfilter<const N: usize, const M: usize, const REGRESSION: bool>(
    contest: &mut impl Contest<N, M>,
    problem: &Problem<N, M>,
) {
    let Matrices { f, q, h, r, .. } = Matrices::of(problem);
    let start = SMatrix::<f32, N, N>::identity() * problem.start_variance;
    let filter = KalmanLinearNoInput::<f32, N>::new(
        f.data.0.into(),
        q.data.0.into(),
        [0.0; N].into(),
        start.data.0.into(),
    );
    contest.enter(
        "kfilter",
        (
            filter,
            LinearMeasurement::<f32, N, M>::new(h.data.0.into(), r.data.0.into(), [0.0; M].into()),
        ),
        |(filter, measurement), (rows, readings)| {
            if REGRESSION {
                *measurement = LinearMeasurement::new(
                    matrix(rows).data.0.into(),
                    measurement.R,
                    measurement.z,
                );
            }
            measurement.z = (*readings).into();
            _ = filter.predict();
            _ = filter.update(measurement);
        },
        |(filter, _)| (*filter.state()).into(),
    );
}

fn data<const R: usize, const C: usize, const TOTAL: usize>(
    entry: impl Fn(usize, usize) -> f32,
) -> MatrixDataArray<R, C, TOTAL, f32> {
    MatrixData::new_array(from_fn(|at| entry(at / C, at % C)))
}

/// minikalman, which must be told the products of the sizes.
pub fn minikalman<
    const N: usize,
    const M: usize,
    const NN: usize,
    const NM: usize,
    const MM: usize,
    const REGRESSION: bool,
>(
    contest: &mut impl Contest<N, M>,
    problem: &Problem<N, M>,
) {
    use minikalman::prelude::*;
    let (zero, diagonal) = (|_, _| 0.0, |value: f32| move |i, j| if i == j { value } else { 0.0 });
    let filter = RegularKalmanBuilder::new::<N, f32>(
        StateTransitionMatrixMutBuffer::new(data::<N, N, NN>(|i, j| problem.transition[i][j])),
        StateVectorBuffer::new(data::<N, 1, N>(zero)),
        EstimateCovarianceMatrixBuffer::new(data::<N, N, NN>(diagonal(problem.start_variance))),
        DirectProcessNoiseCovarianceMatrixMutBuffer::new(data::<N, N, NN>(|i, j| {
            diagonal(problem.drift_variances[i])(i, j)
        })),
        PredictedStateEstimateVectorBuffer::new(data::<N, 1, N>(zero)),
        TemporaryStateMatrixBuffer::new(data::<N, N, NN>(zero)),
    );
    let observation = RegularObservationBuilder::new::<N, M, f32>(
        ObservationMatrixMutBuffer::new(data::<M, N, NM>(|i, j| problem.observation[i][j])),
        MeasurementVectorBuffer::new(data::<M, 1, M>(zero)),
        MeasurementNoiseCovarianceMatrixBuffer::new(data::<M, M, MM>(diagonal(
            problem.noise_variance,
        ))),
        InnovationVectorBuffer::new(data::<M, 1, M>(zero)),
        InnovationCovarianceMatrixBuffer::new(data::<M, M, MM>(zero)),
        KalmanGainMatrixBuffer::new(data::<N, M, NM>(zero)),
        TemporaryResidualCovarianceInvertedMatrixBuffer::new(data::<M, M, MM>(zero)),
        TemporaryHPMatrixBuffer::new(data::<M, N, NM>(zero)),
        TemporaryPHTMatrixBuffer::new(data::<N, M, NM>(zero)),
        TemporaryKHPMatrixBuffer::new(data::<N, N, NN>(zero)),
    );
    contest.enter(
        "minikalman",
        (filter, observation),
        |(filter, observation), (rows, readings)| {
            if REGRESSION {
                observation
                    .observation_matrix_mut()
                    .as_matrix_mut()
                    .as_mut_slice()
                    .copy_from_slice(rows.as_flattened());
            }
            observation
                .measurement_vector_mut()
                .as_matrix_mut()
                .as_mut_slice()
                .copy_from_slice(readings);
            filter.predict();
            filter.correct(observation);
        },
        |(filter, _)| from_fn(|i| filter.state_vector()[i]),
    );
}

/// Enters every peer, at sizes that are literals.
macro_rules! enter_peers {
    ($contest:expr, $problem:expr, $n:literal x $m:literal, $regression:literal) => {{
        peers::nalgebra::<$n, $m, $regression>($contest, $problem);
        peers::adskalman::<$n, $m, $regression, false>($contest, $problem);
        peers::enter_bayes_estimate!($contest, $problem, $n, $regression);
        peers::kfilter::<$n, $m, $regression>($contest, $problem);
        peers::minikalman::<$n, $m, { $n * $n }, { $n * $m }, { $m * $m }, $regression>(
            $contest, $problem,
        );
    }};
}

pub(crate) use {enter_bayes_estimate, enter_peers};

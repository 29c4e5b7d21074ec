//! The textbook's equations on CMSIS-DSP's matrix functions, a reading at a time.

use nalgebra::SMatrix;
use peers_chip::cmsis_dsp::{Dsp, Scratch, multiply_matrices};

use crate::peers::{Contest, Problem, matrix};

/// A `REGRESSION` leaves F out.
pub fn enter<const N: usize, const M: usize, const REGRESSION: bool>(
    contest: &mut impl Contest<N, M>,
    problem: &Problem<N, M>,
) {
    // nalgebra stores columns, which are the rows of the transpose.
    let transposed = matrix(&problem.transition).data.0;
    let start = (SMatrix::<f32, N, N>::identity() * problem.start_variance).data.0;
    contest.enter(
        "CMSIS-DSP",
        ([0.0; N], start, Scratch::EMPTY, transposed, *problem),
        |(x, p, scratch, transposed, problem), (rows, readings)| {
            if !REGRESSION {
                f32::multiply(&problem.transition, &{ *x }, x);
                multiply_matrices(&problem.transition, p, &mut scratch.matrix);
                multiply_matrices(&scratch.matrix, transposed, p);
            }
            (0..N).for_each(|i| p[i][i] += problem.drift_variances[i]);
            let rows = if REGRESSION { rows } else { &problem.observation };
            for (row, &reading) in rows.iter().zip(readings) {
                scratch.learn(x, p, row, reading, problem.noise_variance);
            }
        },
        |(x, ..)| *x,
    );
}

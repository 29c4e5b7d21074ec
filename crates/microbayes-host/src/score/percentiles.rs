//! Where an error falls among the percentiles of Student's t.
//!
//! A [`Calibration`](microbayes_diagnostics::Calibration) counts in steps of half a percent, so it
//! needs only the two quantiles that an error lies between. Looking them up is far quicker than the
//! distribution function, which would take longer than all the rest of a row's work.

use std::sync::OnceLock;

use microbayes_math::special::{student_cdf, student_quantile};

/// The steps of the calibration on either side of the median.
const STEPS: usize = 100;
/// There is a table for each multiple of this in 1 / dof, from 16 degrees of freedom up.
const SPACING: f64 = 1.0 / 16_384.0;
const TABLES: usize = 1025;
/// That spacing moves a quantile by less than this share of itself.
const MARGIN: f64 = 2e-4;

/// A probability that is in the same step of the calibration as the distribution function at `t`.
#[inline]
pub(super) fn percentile(t: f64, dof: f64) -> f64 {
    static QUANTILES: [OnceLock<Vec<f64>>; TABLES] = [const { OnceLock::new() }; TABLES];
    let probability = |step: f64| 0.5 + step / (2 * STEPS) as f64;
    let (place, distance) = ((1.0 / (dof * SPACING) + 0.5) as usize, t.abs());
    if let Some(table) = QUANTILES.get(place) {
        let quantiles = table.get_or_init(|| {
            let dof = 1.0 / (place as f64 * SPACING);
            let finite = (0..STEPS).map(|step| student_quantile(probability(step as f64), dof));
            finite.chain([f64::INFINITY]).collect()
        });
        let step = quantiles[1..STEPS].partition_point(|&quantile| quantile <= distance);
        let (below, above) = (quantiles[step], quantiles[step + 1]);
        if distance > below * (1.0 + MARGIN) && distance < above * (1.0 - MARGIN) {
            return probability((step as f64 + 0.5).copysign(t));
        }
    }
    student_cdf(t, dof)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_in_the_same_step_as_the_distribution_function() {
        let step = |probability: f64| ((200.0 * probability) as usize).min(199);
        for dof in [3.0, 16.0, 16.007, 99.3, 10_923.0, 32_767.0, 1e7, f64::INFINITY] {
            let edges = (1..200).map(|edge| student_quantile(f64::from(edge) / 200.0, dof));
            let near =
                edges.flat_map(|t| [-3e-4, -1e-5, 1e-5, 3e-4, 0.01].map(|by| t * (1.0 + by)));
            for t in near.chain([-1e300, 40.0]) {
                assert_eq!(step(percentile(t, dof)), step(student_cdf(t, dof)), "{t} {dof}");
            }
        }
        assert!(percentile(f64::NAN, 100.0).is_nan());
    }
}

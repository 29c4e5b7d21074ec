//! The direction of an accelerated iteration: L-BFGS (Nocedal 1980) on the logarithms of the variances.
//!
//! EM multiplies a variance by 1 + (found - expected)/count, and crawls because the count of
//! disturbances dwarfs those that the log pins down. MacKay's (1992) factor, found/expected, does not
//! slow as the variance shrinks. It is the first guess at the step, and the secants correct it.

use microbayes_math::packed::dot;

use super::disturbances::Source;

/// How many secants are remembered.
const MEMORY: usize = 12;

/// A variance whose disturbances can move the log likelihood by less than this is as good as zero.
const NEGLIGIBLE: f64 = 1e-7;

/// A step in the logarithms of the variances, and by how much their slopes fell over it.
#[derive(Clone, Debug)]
struct Secant {
    step: Vec<f64>,
    fall: Vec<f64>,
}

/// What the latest iterations have shown of the curvature.
#[derive(Clone, Debug, Default)]
pub(super) struct Curvature(Vec<Secant>);

impl Curvature {
    /// Adds a step between two E steps, unless the log likelihood did not curve down over it.
    pub(super) fn after(&self, step: Vec<f64>, from: &[Source], to: &[Source]) -> Self {
        let fall: Vec<f64> = from.iter().zip(to).map(|(a, b)| a.slope() - b.slope()).collect();
        let mut secants = self.0[self.0.len().saturating_sub(MEMORY - 1)..].to_vec();
        if dot(&step, &fall) > 0.0 {
            secants.push(Secant { step, fall });
        }
        Self(secants)
    }

    /// The step to the peak. Only the variances that are `free` move.
    pub(super) fn direction(&self, sources: &[Source], free: &[bool]) -> Vec<f64> {
        let is_moving = |i: usize| {
            let Source { found, expected, .. } = sources[i];
            free[i] && expected > 0.0 && (found > expected || expected > NEGLIGIBLE)
        };
        let only_moving = |values: &mut [f64]| {
            (0..values.len()).filter(|&i| !is_moving(i)).for_each(|i| values[i] = 0.0);
        };
        let mut secants = self.0.clone();
        for Secant { step, fall } in &mut secants {
            only_moving(step);
            only_moving(fall);
        }
        secants.retain(|secant| dot(&secant.step, &secant.fall) > 0.0);

        let mut direction: Vec<f64> = sources.iter().map(Source::slope).collect();
        only_moving(&mut direction);
        let mut shares = Vec::new();
        for Secant { step, fall } in secants.iter().rev() {
            let share = dot(step, &direction) / dot(step, fall);
            direction.iter_mut().zip(fall).for_each(|(entry, fall)| *entry -= share * fall);
            shares.push(share);
        }
        for (entry, source) in direction.iter_mut().zip(sources) {
            // This turns the slope into ln(found/expected).
            let excess = (source.found / source.expected).max(f64::EPSILON) - 1.0;
            *entry *=
                2.0 / source.expected * if excess == 0.0 { 1.0 } else { excess.ln_1p() / excess };
        }
        only_moving(&mut direction);
        for (Secant { step, fall }, share) in secants.iter().zip(shares.iter().rev()) {
            let share = share - dot(fall, &direction) / dot(step, fall);
            direction.iter_mut().zip(step).for_each(|(entry, step)| *entry += share * step);
        }
        direction
    }
}

//! The most probable path of states (Viterbi 1967).

use super::{Chain, Sequence};
use crate::mixture::density::ComponentDensity;
use nalgebra::DVector;

/// The state at each row. A tie goes to the lower state.
pub(super) fn path(sequence: &Sequence, densities: &[ComponentDensity], chain: &Chain) -> Vec<u8> {
    let ln_transitions = chain.transitions.map(f64::ln);
    // For each state: the best path's log probability up to it, less that of the best of all.
    let mut scores = chain.initial.map(f64::ln);
    let mut predecessors = Vec::with_capacity(sequence.len * densities.len());
    let mut present = sequence.steps.iter().enumerate().peekable();
    for step in 0..sequence.len {
        if step > 0 {
            let earlier = scores.add_scalar(-scores.max());
            for (score, arriving) in scores.iter_mut().zip(ln_transitions.column_iter()) {
                let (from, best) = (&earlier + arriving).argmax();
                predecessors.push(from as u8);
                *score = best;
            }
        }
        if let Some((row, _)) = present.next_if(|&(_, &at)| at == step) {
            let reading = DVector::from_iterator(sequence.data.columns(), sequence.data.row(row).1);
            for (score, density) in scores.iter_mut().zip(densities) {
                let distance = density.squared_mahalanobis(&(&reading - &density.mean));
                *score += density.ln_peak - 0.5 * distance;
            }
        }
    }
    let mut path = vec![scores.argmax().0 as u8];
    for earlier in predecessors.chunks_exact(densities.len()).rev() {
        path.push(earlier[usize::from(path[path.len() - 1])]);
    }
    path.reverse();
    path
}

//! Warm starts for a long log, from a lightweight coreset (Bachem, Lucic and Krause 2018): a small
//! weighted sample of the rows, on which each restart takes most of its iterations.
//!
//! That only moves the start. Every fit is finished, and judged, on all the rows.

use microbayes_math::variate;
use nalgebra::DVector;

use super::data::Data;
use super::start::costs_with;
use crate::{Em, Error, LatentModel, Pcg32, Result};

const FEWEST_ROWS: usize = 8192;

/// Each component gets this many times the rows that its covariance needs.
const ROWS_TO_SPARE: usize = 30;

/// A coreset of `data`, or `None` if it has too few rows for one to save time.
///
/// Half are drawn evenly and half by their squared distance from the centre, so a rare state far
/// from the others is not lost.
pub(super) fn coreset(data: &Data, components: usize, rng: &mut Pcg32) -> Option<Data> {
    let size = data.columns();
    let wanted = (ROWS_TO_SPARE * components * (size + 1)).max(FEWEST_ROWS);
    if data.rows() < 4 * wanted {
        return None;
    }
    let unreached = vec![f64::INFINITY; data.rows().next_multiple_of(data.batch_rows())];
    let costs = costs_with(data, &DVector::repeat(size, 1.0), &DVector::zeros(size), &unreached);
    // Standardised, the squared distances average `size`.
    let share = 0.5 * wanted as f64 / data.total_weight();
    let mut chosen = Vec::new();
    // Stratified sampling: the rows' probabilities are laid end to end, and one point is drawn in
    // each interval of length 1.
    let (mut reached, mut point) = (0.0, variate::uniform::<f64, _>(rng));
    for (index, (weight, cost)) in data.weights().zip(costs).enumerate() {
        let chance = share * (weight + cost / size as f64);
        if chance >= 1.0 {
            chosen.push((index, weight));
            continue;
        }
        reached += chance;
        while point < reached {
            chosen.push((index, weight / chance));
            point = point.floor() + 1.0 + variate::uniform::<f64, _>(rng);
        }
    }
    Some(data.subset(&chosen))
}

/// Runs EM on the `model` of a coreset. `None` if that has too few rows to keep every component.
pub(super) fn warm_start<M: LatentModel>(
    model: &M,
    start: Result<M::Parameters>,
) -> Result<Option<M::Parameters>> {
    match start.and_then(|start| Em::default().screening().fit_from(model, start)) {
        Ok(fit) => Ok(Some(fit.parameters)),
        Err(Error::Collapsed | Error::TooFewRows { .. }) => Ok(None),
        Err(fault) => Err(fault),
    }
}

//! Gaussian mixtures: a machine's operating states, and an anomaly detector for the chip.
//!
//! ```
//! use microbayes_em::Em;
//! use microbayes_em::mixture::{Covariance, Data, GaussianMixture};
//!
//! let amps = [0.41, 0.39, 3.12, 0.40, 3.05, 0.43, 3.18, 0.38, 3.09, 0.42, 3.14, 2.99];
//! let data = Data::new(&amps, 1)?;
//! let fit = GaussianMixture::new(&data, 2, Covariance::Full)?.fit(&Em::default())?;
//! assert!((fit.components[1].mean[0] - 3.095).abs() < 1e-9);
//!
//! let threshold = fit.threshold(&data, 0.01)?;
//! let detector = fit.scorer::<f32>(threshold.ln_density)?;
//! assert!(detector.score(&[1.7], &mut [0.0; 3])?.anomalous);
//! # Ok::<(), microbayes_em::Error>(())
//! ```

mod coreset;
mod covariance;
mod data;
pub(crate) mod density;
mod fit;
mod gaussian;
pub(crate) mod pass;
mod prior;
mod scale;
mod scorer;
mod select;
mod split_merge;
mod start;
mod threshold;
mod variational;

pub use covariance::Covariance;
pub use data::Data;
pub use fit::{Component, MixtureFit, Support};
pub use gaussian::{GaussianMixture, Gaussians};
pub use microbayes::mixture::MAX_COMPONENTS;
use microbayes_math::packed;
use nalgebra::{DMatrix, DVector};
pub use pass::Clusters;
pub use prior::Prior;
pub use scorer::{Scorer, components_of, rounded};
pub use threshold::{LOWEST_RATE, Threshold};
pub use variational::{Beliefs, VariationalMixture};

use crate::error::require;
use crate::{ColumnFault, Error, Result};

/// The most columns that can be fitted.
pub const MAX_COLUMNS: usize = 128;

fn require_components(count: usize) -> Result<()> {
    let sizes = format!("from 1 to {MAX_COMPONENTS}");
    require((1..=MAX_COMPONENTS).contains(&count), "the number of components", sizes)
}

/// Refuses columns that have no full covariance even as one cluster.
fn require_independent(data: &Data) -> Result<()> {
    let size = data.columns();
    if data.rows() <= size {
        return Err(Error::TooFewRows { found: data.rows(), needed: size + 1 });
    }
    let whole =
        density::ComponentDensity::new(1.0, DVector::zeros(size), &DMatrix::identity(size, size))?;
    let rows = pass::sufficient_statistics(data, &[whole], pass::Entries::All).each.remove(0);
    let rounding = DMatrix::from_diagonal_element(size, size, 8.0 * pass::scatter_rounding(size));
    packed::cholesky(&mut density::lower_triangle(&(rows.scatter / rows.count - rounding)), size)
        .map_err(|failure| ColumnFault::Dependent.at(failure.row))
}

//! `microbayes._native`, the compiled half of the Python package.
//!
//! It passes numbers to the host library and the core, and has no statistics of its own. The half in
//! `python/` takes arrays and tables apart, and has the names and the docstrings that users see.
#![expect(clippy::needless_pass_by_value, reason = "PyO3 hands over what it has converted")]

mod callback;
mod commands;
mod forecasts;
mod kalman;
mod markov;
mod online;
mod priors;
mod table;
mod values;
mod worker;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    #[expect(non_upper_case_globals, reason = "Python's own name for it")]
    const __version__: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_export]
    use crate::callback::{least_squares, maximize, sample};
    #[pymodule_export]
    use crate::commands::{
        columns_of, diagnose, export, forecast, inspect, keywords, merge, mixture, outline, stream,
        without_notes, write,
    };
    #[pymodule_export]
    use crate::kalman::{Kalman, kalman_fit, kalman_smooth};
    #[pymodule_export]
    use crate::markov::{MarkovFilter, Mixture};
    #[pymodule_export]
    use crate::online::{Estimator, Step};
    #[pymodule_export]
    use crate::priors::{Start, detector};
    #[pymodule_export]
    use crate::table::Table;
}

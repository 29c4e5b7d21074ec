//! What became of each row, as arrays with a place for every row of the table.

use anyhow::Result;
use microbayes_host::input::Row;
use microbayes_host::{Forecast, Learner, Observer, Step};

use crate::values::Numbers;

/// Named arrays of one length, which are NaN until they are set.
pub(crate) struct Columns {
    rows: usize,
    pub(crate) arrays: Vec<(String, Numbers)>,
}

/// The columns of a [`Forecast`].
pub(crate) const FORECAST: [&str; 4] = ["mean", "sd", "lower95", "upper95"];

/// Its numbers, in that order.
pub(crate) fn numbers_of(forecast: Option<Forecast>) -> [f64; 4] {
    forecast
        .map_or([f64::NAN; 4], |it| [it.mean, it.sd.unwrap_or(f64::NAN), it.lower95, it.upper95])
}

impl Columns {
    pub(crate) fn new(rows: usize, names: impl IntoIterator<Item: Into<String>>) -> Self {
        let mut columns = Self { rows, arrays: Vec::new() };
        columns.add(names);
        columns
    }

    fn add(&mut self, names: impl IntoIterator<Item: Into<String>>) {
        let empty = |name: String| (name, Numbers(vec![f64::NAN; self.rows]));
        self.arrays.extend(names.into_iter().map(Into::into).map(empty));
    }

    /// Sets a row's entries in the columns from `first` on.
    #[inline]
    pub(crate) fn set(&mut self, row: u64, first: usize, values: impl IntoIterator<Item = f64>) {
        for ((_, array), value) in self.arrays[first..].iter_mut().zip(values) {
            array.0[row as usize] = value;
        }
    }
}

/// Keeps each row's one-step error and whether it was refused. An interval takes far longer than an
/// update, so the forecasts are kept only `in_full`.
pub(crate) struct OneStep {
    pub(crate) columns: Columns,
    in_full: bool,
}

impl OneStep {
    const FORECAST_AT: usize = 2;
    const DENSITY_AT: usize = Self::FORECAST_AT + FORECAST.len();

    pub(crate) fn new(rows: usize, in_full: bool) -> Self {
        Self { columns: Columns::new(rows, ["error", "refused"]), in_full }
    }
}

impl Observer for OneStep {
    fn start(&mut self, learner: &dyn Learner, _can_refuse: bool) -> Result<()> {
        if self.in_full {
            let indicators = learner.indicators().into_iter().map(|(name, _)| name);
            self.columns.add(FORECAST.into_iter().chain(["ln_density"]).chain(indicators));
        }
        Ok(())
    }

    fn before(&mut self, row: &Row, learner: &dyn Learner) {
        if self.in_full {
            self.columns.set(row.index, Self::FORECAST_AT, numbers_of(learner.forecast(row)));
        }
    }

    fn after(&mut self, row: &Row, step: Option<&Step>, learner: &dyn Learner) -> Result<()> {
        let innovation = step.and_then(|step| step.innovation);
        let is_refused = step.is_none_or(|step| step.is_refused);
        self.columns.set(
            row.index,
            0,
            [innovation.map_or(f64::NAN, |it| it.error), is_refused.into()],
        );
        if self.in_full {
            let ln_density = innovation.map_or(f64::NAN, |it| it.ln_density());
            let indicators = learner.indicators().into_iter().map(|(_, value)| value);
            self.columns.set(
                row.index,
                Self::DENSITY_AT,
                [ln_density].into_iter().chain(indicators),
            );
        }
        Ok(())
    }

    fn gap(&mut self, row: &Row, learner: &dyn Learner) -> Result<()> {
        self.before(row, learner);
        Ok(())
    }
}

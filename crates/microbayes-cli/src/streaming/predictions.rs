//! The file of `--predictions`: each row's forecast, made before the row was learned.

use std::borrow::Cow;

use anyhow::Result;
use microbayes_host::input::Row;
use microbayes_host::{Forecast, Learner, Observer, Precision, Step};

use crate::output::OutputFile;

/// Writes one line of CSV for each row that was used, or lacks only its reading.
/// What is not known yet is left empty.
pub(super) struct Predictions {
    writer: csv::Writer<OutputFile>,
    line: csv::ByteRecord,
    precision: Precision,
    has_labels: bool,
    can_refuse: bool,
    forecast: Option<Forecast>,
}

impl Predictions {
    pub(super) fn new(file: OutputFile) -> Self {
        Self {
            writer: csv::WriterBuilder::new().buffer_capacity(1 << 16).from_writer(file),
            line: csv::ByteRecord::new(),
            precision: Precision::F64,
            has_labels: false,
            can_refuse: false,
            forecast: None,
        }
    }

    fn push(&mut self, number: f64) {
        let mut digits = zmij::Buffer::new();
        let cell = match self.precision {
            _ if number.is_nan() => "",
            Precision::F64 | Precision::Int => digits.format(number),
            Precision::F32 => digits.format(number as f32),
        };
        self.line.push_field(cell.as_bytes());
    }

    /// Puts the file in place.
    pub(super) fn commit(self) -> Result<()> {
        self.writer.into_inner().map_err(csv::IntoInnerError::into_error)?.commit()
    }
}

impl Observer for Predictions {
    fn start(&mut self, learner: &dyn Learner, can_refuse: bool) -> Result<()> {
        let model = learner.describe();
        (self.precision, self.has_labels) = (model.precision, model.has_labels);
        self.can_refuse = can_refuse;
        let mut columns = vec!["row", "line", "reading"];
        if self.has_labels {
            columns.push("probability");
        } else {
            columns.extend(["mean", "sd", "lower95", "upper95"]);
        }
        columns.extend(learner.indicators().iter().map(|&(name, _)| name));
        columns.extend(can_refuse.then_some("refused"));
        Ok(self.writer.write_record(columns)?)
    }

    fn before(&mut self, row: &Row, learner: &dyn Learner) {
        self.forecast = learner.forecast(row);
    }

    fn after(&mut self, row: &Row, step: Option<&Step>, learner: &dyn Learner) -> Result<()> {
        self.write(row, step, step.is_none_or(|step| step.is_refused), learner)
    }

    fn gap(&mut self, row: &Row, learner: &dyn Learner) -> Result<()> {
        self.before(row, learner);
        self.write(row, None, false, learner)
    }
}

impl Predictions {
    fn write(
        &mut self,
        row: &Row,
        step: Option<&Step>,
        is_refused: bool,
        learner: &dyn Learner,
    ) -> Result<()> {
        self.line.clear();
        for count in [row.index, row.line] {
            self.line.push_field(itoa::Buffer::new().format(count).as_bytes());
        }
        if self.has_labels {
            self.line.push_field(as_text(&row.label).as_bytes());
            let innovation = step.and_then(|step| step.innovation);
            self.push(innovation.map_or(f64::NAN, |innovation| innovation.ln_density().exp()));
        } else {
            self.push(step.map_or(row.number(0), |step| step.reading));
            let numbers = self.forecast.map_or([f64::NAN; 4], |forecast| {
                [forecast.mean, forecast.sd.unwrap_or(f64::NAN), forecast.lower95, forecast.upper95]
            });
            for number in numbers {
                self.push(number);
            }
        }
        learner.indicators().into_iter().for_each(|(_, number)| self.push(number));
        if self.can_refuse {
            self.push(is_refused.into());
        }
        Ok(self.writer.write_byte_record(&self.line)?)
    }
}

/// Keeps a spreadsheet from taking a user's text for a formula.
pub(super) fn as_text(text: &str) -> Cow<'_, str> {
    let is_formula = text.starts_with(['=', '+', '-', '@', '\t', '\r']);
    if is_formula && !text.parse().is_ok_and(f64::is_finite) {
        format!("'{text}").into()
    } else {
        text.into()
    }
}

#[cfg(test)]
mod tests {
    use super::as_text;

    #[test]
    fn a_formula_is_made_text_and_a_number_is_left_alone() {
        for formula in ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", "-inf"] {
            assert_eq!(as_text(formula), format!("'{formula}"));
        }
        assert_eq!(["-3.5", "idle"].map(as_text), ["-3.5", "idle"]);
    }
}

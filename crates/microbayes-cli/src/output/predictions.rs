//! The file of `--predictions`: each row's forecast, made before the row was learned.

use anyhow::Result;
use microbayes_io::Row;

use super::OutputFile;
use crate::flags::Precision;

/// What was expected of a reading.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Forecast {
    /// The predictive mean, or the centre where there is no mean.
    pub mean: f64,
    /// The predictive sd, if it exists.
    pub sd: Option<f64>,
    /// The lower end of the central 95% interval.
    pub lower95: f64,
    /// Its upper end.
    pub upper95: f64,
}

/// Writes one line of CSV for each row that was used. What is not known yet is left empty.
pub struct Predictions {
    writer: csv::Writer<OutputFile>,
    precision: Precision,
}

impl Predictions {
    /// A file for [`forecast`](Self::forecast), with `more` columns at the end.
    ///
    /// # Errors
    /// If the file cannot be written.
    pub fn new(file: OutputFile, precision: Precision, more: &[&str]) -> Result<Self> {
        let columns = [&["reading", "mean", "sd", "lower95", "upper95"], more].concat();
        Self::with_columns(file, precision, &columns)
    }

    /// A file for [`write`](Self::write), with these columns after `row` and `line`.
    ///
    /// # Errors
    /// If the file cannot be written.
    pub fn with_columns(file: OutputFile, precision: Precision, columns: &[&str]) -> Result<Self> {
        let mut writer = csv::WriterBuilder::new().has_headers(false).from_writer(file);
        writer.write_record(["row", "line"].iter().chain(columns).map(|name| as_text(name)))?;
        Ok(Self { writer, precision })
    }

    /// Writes a reading, its forecast, and the numbers of any further columns.
    ///
    /// # Errors
    /// If the file cannot be written.
    pub fn forecast(
        &mut self,
        row: &Row,
        reading: f64,
        forecast: Option<Forecast>,
        more: &[f64],
    ) -> Result<()> {
        let [mean, sd, lower, upper] = forecast.map_or([f64::NAN; 4], |forecast| {
            [forecast.mean, forecast.sd.unwrap_or(f64::NAN), forecast.lower95, forecast.upper95]
        });
        self.write(row, &[], &[&[reading, mean, sd, lower, upper], more].concat())
    }

    /// Writes a user's `texts`, then `numbers`, of which a NaN is left empty.
    ///
    /// # Errors
    /// If the file cannot be written.
    pub fn write(&mut self, row: &Row, texts: &[&str], numbers: &[f64]) -> Result<()> {
        let texts: Vec<String> = texts.iter().map(|text| as_text(text)).collect();
        let known = numbers.iter().map(|&number| (!number.is_nan()).then_some(number));
        let start = (row.index, row.line, texts);
        match self.precision {
            Precision::F64 => self.writer.serialize((start, known.collect::<Vec<_>>())),
            Precision::F32 => {
                let singles = known.map(|number| number.map(|number| number as f32));
                self.writer.serialize((start, singles.collect::<Vec<_>>()))
            }
        }?;
        Ok(())
    }

    /// Puts the file in place.
    ///
    /// # Errors
    /// If the file cannot be written.
    pub fn commit(self) -> Result<()> {
        self.writer.into_inner().map_err(csv::IntoInnerError::into_error)?.commit()
    }
}

/// Keeps a spreadsheet from taking a user's text for a formula.
fn as_text(text: &str) -> String {
    let is_formula = text.starts_with(['=', '+', '-', '@', '\t', '\r']);
    if is_formula && !text.parse().is_ok_and(f64::is_finite) {
        format!("'{text}")
    } else {
        text.to_owned()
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

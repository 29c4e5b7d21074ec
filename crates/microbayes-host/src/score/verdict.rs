//! Whether the intervals held, and what to try if they did not.
//!
//! A remedy is named only if the errors show the fault that it mends, the model does not have it
//! already, and the user has not chosen that setting.

use microbayes_diagnostics::{Calibration, Verdict};
use serde::Serialize;

use crate::notes::History;
use crate::{Description, Drift, Noise};

/// With fewer independent readings than this, their correlation cannot be measured.
const MIN_EFFECTIVE_ROWS: f64 = 20.0;
/// Gaussian errors have an RMSE of 1.48 times their median. Above this, a few are far out.
const HEAVY_TAILED: f64 = 2.5;
/// A noise that is learned and steady gives standardised errors with a mean square in this range.
const STEADY_NOISE: std::ops::Range<f64> = 0.8..1.25;

/// How well each reading was forecast from the rows before it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct OneStep {
    /// The root of the mean squared error, over the rows that were learned.
    pub rmse: Option<f64>,
    /// The same with the rows that the estimator refused.
    pub rmse_all: Option<f64>,
    /// The median of the absolute errors, refused rows included.
    pub median_error: Option<f64>,
    /// The log score: the mean log predictive density of the rows that were learned.
    pub ln_score: Option<f64>,
    /// The same with the rows that the estimator refused.
    pub ln_score_all: Option<f64>,
    /// The share of the learned readings that fell inside their 95% interval.
    pub coverage95: Option<f64>,
    /// The correlation between one error and the next.
    pub autocorrelation: Option<f64>,
    /// How many forecasts of learned rows were scored.
    pub forecasts: u64,
    /// How many first rows were left out.
    pub after_rows: u64,
    /// "calibrated", or what is wrong with the forecasts.
    pub verdict: Option<String>,
    /// Whether the parameters' intervals can be trusted.
    pub error_bars: ErrorBars,
    /// The faults in words and what to try, if there are any.
    pub advice: Option<String>,
    /// Both verdicts in words, with the advice.
    #[serde(skip)]
    pub conclusion: String,
}

/// What the forecasts' errors say of the intervals of the parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum ErrorBars {
    /// The errors show no correlation.
    #[serde(rename = "independent")]
    Independent,
    /// They are correlated, or the sensor is coarse or stuck, and the intervals allow for it.
    #[serde(rename = "widened")]
    Widened,
    /// They are correlated, and the intervals take them for independent.
    #[serde(rename = "too narrow")]
    TooNarrow,
    /// The log is too short to know.
    #[serde(rename = "too short")]
    TooShort,
    /// There is no record of the errors, as in a device's own snapshot or a merged one.
    #[serde(rename = "not checked")]
    NotChecked,
}

impl OneStep {
    pub(crate) fn new(history: &History, model: &Description) -> Self {
        let (record, after_rows) = history.score.judged();
        let (rmse, median_error) = (record.rmse(), record.absolute_errors.median());
        let findings = Findings {
            history,
            model,
            correlation_time: history.score.autocorrelation.time(),
            has_outliers: rmse.zip(median_error).is_some_and(|(rms, mid)| rms > HEAVY_TAILED * mid),
        };
        let error_bars = findings.error_bars();
        let verdict = match findings.correlation_time {
            // The model takes the correlation for the noise's own, so runs of errors are no fault.
            Some(time) if error_bars == ErrorBars::Widened => record
                .calibration
                .verdict_if_correlated(time, history.score.autocorrelation.time_of_misses()),
            _ => record.calibration.verdict(),
        };
        let (conclusion, has_fault) = findings.in_words(verdict, error_bars);
        Self {
            rmse,
            rmse_all: record.squared_error_all.get().map(f64::sqrt),
            median_error,
            ln_score: record.ln_density.get(),
            ln_score_all: record.ln_density_all.get(),
            coverage95: record.calibration.coverage(0.95),
            autocorrelation: history.score.autocorrelation.by_lag().first().copied(),
            forecasts: record.calibration.readings(),
            after_rows,
            verdict: verdict.map(|verdict| verdict.to_string()),
            error_bars,
            advice: has_fault.then(|| conclusion.clone()),
            conclusion,
        }
    }
}

struct Findings<'a> {
    history: &'a History,
    model: &'a Description,
    correlation_time: Option<f64>,
    has_outliers: bool,
}

impl Findings<'_> {
    fn error_bars(&self) -> ErrorBars {
        let errors = self.history.score.autocorrelation.count();
        let Description { rows, effective_rows, assumptions, .. } = self.model;
        // Forgetting lowers the effective rows too, but a longer log would not raise them.
        let by_model = effective_rows.filter(|_| assumptions.drift == Drift::Ignored);
        let by_errors = self.correlation_time.map(|time| *rows as f64 / time);
        let is_widened = by_model.is_some_and(|effective| effective < 0.8 * *rows as f64);
        match by_errors {
            _ if *rows < Calibration::MIN_READINGS => ErrorBars::TooShort,
            _ if errors == 0 => ErrorBars::NotChecked,
            _ if errors < Calibration::MIN_READINGS => ErrorBars::TooShort,
            Some(_) if assumptions.is_robust != Some(true) => ErrorBars::TooNarrow,
            None if is_widened => ErrorBars::Widened,
            None => ErrorBars::Independent,
            _ if by_model.or(by_errors) < Some(MIN_EFFECTIVE_ROWS) => ErrorBars::TooShort,
            _ => ErrorBars::Widened,
        }
    }

    /// The conclusion, and whether it names a fault.
    fn in_words(&self, verdict: Option<Verdict>, error_bars: ErrorBars) -> (String, bool) {
        let Some(verdict) = verdict else {
            return ("That is too few to judge the intervals by.".to_owned(), false);
        };
        let are_sound = !matches!(error_bars, ErrorBars::TooNarrow | ErrorBars::TooShort);
        let forecasts = match verdict {
            Verdict::Calibrated if are_sound => "The intervals held.",
            Verdict::Calibrated => "The forecasts were calibrated.",
            Verdict::TooNarrow => "The forecasts' intervals did not hold: they are too narrow.",
            Verdict::TooWide => "The forecasts' intervals are wider than they need be.",
            Verdict::TooHigh | Verdict::TooLow => {
                "The forecasts are off centre: the readings tend to fall on one side of them."
            }
            Verdict::WrongShape => {
                "The forecasts' 95% intervals were right, but the errors are of another shape than \
                 the model's, so other levels may not be."
            }
        };
        let whose = if self.model.assumptions.is_linear { "coefficients'" } else { "estimates'" };
        let parameters = match error_bars {
            ErrorBars::Independent => {
                format!(
                    "The errors show no correlation that would make the {whose} intervals too narrow."
                )
            }
            ErrorBars::NotChecked => format!("The {whose} intervals were not checked."),
            ErrorBars::Widened if self.correlation_time.is_none() => format!(
                "The rows are worth fewer independent readings, and the {whose} intervals allow \
                 for it."
            ),
            ErrorBars::Widened => {
                format!("The errors are correlated, and the {whose} intervals allow for it.")
            }
            ErrorBars::TooNarrow => format!(
                "The errors are correlated, so the {whose} intervals are too narrow: this model \
                 takes the readings for independent."
            ),
            ErrorBars::TooShort => format!(
                "The log has too few independent readings: it is too short to know whether the \
                 {whose} intervals hold."
            ),
        };
        let mut text = format!("{forecasts} {parameters}");
        let code = self.history.missing_codes.advice(&self.history.chosen);
        let has_fault = verdict != Verdict::Calibrated || !are_sound;
        match (code, self.remedies(verdict, error_bars)) {
            // A code that is fitted as a reading would be the cause of any other fault.
            (Some(code), _) if has_fault => text = format!("{text} {code}."),
            (_, remedies) if remedies.is_empty() => {}
            (_, remedies) => text = format!("{text} Try {}.", remedies.join(", or ")),
        }
        (text, has_fault)
    }

    fn remedies(&self, verdict: Verdict, error_bars: ErrorBars) -> Vec<&'static str> {
        let assumes = self.model.assumptions;
        let is_exact = assumes.is_robust == Some(false);
        let is_free = |setting: &str| !self.history.chosen.contains(setting);
        let can_forget = assumes.drift == Drift::Ignored && is_free("forget");
        let is_off_centre = matches!(verdict, Verdict::TooHigh | Verdict::TooLow);
        let is_wrong_width = matches!(verdict, Verdict::TooNarrow | Verdict::TooWide);
        let has_glitches = verdict != Verdict::Calibrated && self.has_outliers;
        let is_correlated = self.correlation_time.is_some();
        let lags_behind = is_correlated
            && (is_off_centre
                || verdict == Verdict::TooNarrow
                || error_bars == ErrorBars::TooShort);
        let noise_changes = is_wrong_width
            && assumes.noise == Noise::Learned
            && !has_glitches
            && !STEADY_NOISE.contains(&self.history.score.autocorrelation.mean_square());
        [
            (has_glitches && is_exact, "the robust model, which refuses glitches"),
            (
                !has_glitches && is_correlated && is_exact,
                "the robust model, which allows for correlation",
            ),
            (is_wrong_width && assumes.noise == Noise::Known, "letting the noise be learned"),
            (lags_behind && can_forget, "--forget 0.99 if there is drift"),
            (!lags_behind && noise_changes && can_forget, "--forget 0.99, as the noise changes"),
            (lags_behind && assumes.drift == Drift::Forgotten, "a shorter memory"),
            (
                lags_behind && assumes.is_linear && is_free("degree"),
                "--degree 2 if there is a curve",
            ),
            (lags_behind && assumes.is_linear, "another input"),
        ]
        .into_iter()
        .filter_map(|(applies, remedy)| applies.then_some(remedy))
        .collect()
    }
}

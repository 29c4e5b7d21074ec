//! The result of a regression, for a script and for a person.

use std::fmt;

use microbayes::regression::{DynamicRegression, Noise};
use microbayes::{Error, Real};
use serde::Serialize;

use super::figure::forecast_of;
use super::score::OneStep;
use super::settings::rust_constants;
use super::stored::Notes;
use super::twin::Rounding;
use crate::flags::Precision;
use crate::output::{Estimate, Table, counted, paragraph, printable, significant};

/// What `regress` prints. After `--resume` it covers the earlier logs too.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Report {
    /// The rows that were learned.
    pub rows: u64,
    /// The rows that lacked a value, or were cut or broken.
    pub skipped: u64,
    /// The rows that the gate refused.
    pub refused: u64,
    /// The float that the estimator ran in.
    pub precision: Precision,
    /// The column that is predicted, unless the snapshot is a device's own.
    pub y: Option<String>,
    /// The intercept first.
    pub coefficients: Vec<Estimate>,
    /// The noise's sd: as given, or the root of the residuals' mean square.
    pub noise_sd: Option<f64>,
    /// It exists only under a proper prior, without forgetting.
    pub ln_evidence: Option<f64>,
    /// How the forecasts fared.
    pub one_step: OneStep,
    /// The degree that `--tune` chose.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub degree: Option<u8>,
    /// How far `f32` is from `f64`, if both were run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from_f64: Option<Rounding>,
    /// The prior and the forgetting as Rust constants, unless the prior is flat.
    pub prior_rust: Option<String>,
    /// Why the coefficients are not known.
    #[serde(skip)]
    pub(super) not_known: Option<String>,
    #[serde(skip)]
    noise_is_given: bool,
}

impl Report {
    pub(super) fn of<T: Real>(model: &DynamicRegression<T>, notes: &Notes) -> Self {
        let config = model.view().config();
        let names = notes.feature_names(config.features());
        let posterior = model.view().posterior();
        let (mut mean, mut sd) = (vec![T::ZERO; names.len()], vec![T::ZERO; names.len()]);
        let has_mean = posterior.and_then(|posterior| posterior.mean(&mut mean));
        let has_sd = posterior.and_then(|posterior| posterior.sd(&mut sd)).is_ok();
        let estimate = |(index, name): (usize, &String)| {
            let marginal = posterior.and_then(|posterior| posterior.coefficient(index));
            let marginal = marginal.ok().and_then(forecast_of);
            Estimate {
                name: name.clone(),
                mean: has_mean.is_ok().then(|| mean[index].to_f64()),
                sd: has_sd.then(|| sd[index].to_f64()),
                lower95: marginal.map(|marginal| marginal.lower95),
                upper95: marginal.map(|marginal| marginal.upper95),
            }
        };
        let forgets = config.forgetting.rate().is_ok_and(|rate| rate > T::ZERO);
        // The optimum is that of the whole log, of which a model that forgets holds only the end.
        let tuned = notes.tuned.filter(|_| !forgets);
        let noise_sd = posterior.and_then(|posterior| posterior.noise_sd()).ok();
        let ln_evidence = model.ln_evidence().ok();
        let is_flat = config.sd.iter().all(|&sd| !sd.is_finite());
        Self {
            rows: model.count(),
            skipped: notes.skipped,
            refused: notes.refused,
            precision: Precision::of_bits(T::BITS),
            y: notes.design.as_ref().map(|design| design.reading_name().to_owned()),
            coefficients: names.iter().enumerate().map(estimate).collect(),
            noise_sd: tuned.map(|tuned| tuned.noise_sd).or(noise_sd.map(T::to_f64)),
            ln_evidence: tuned.map(|tuned| tuned.ln_evidence).or(ln_evidence.map(T::to_f64)),
            one_step: notes.score.summary(forgets),
            degree: notes.tuned.map(|tuned| tuned.degree),
            from_f64: None,
            prior_rust: (!is_flat).then(|| rust_constants(config)),
            not_known: has_mean.err().map(|cause| explain(cause, &names, model.count())),
            noise_is_given: matches!(config.noise, Noise::Known { .. }),
        }
    }

    fn write_forecasts(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let OneStep { rmse, coverage95, forecasts, after_rows, verdict, advice } = &self.one_step;
        let Some((rmse, coverage)) = rmse.zip(*coverage95) else { return Ok(()) };
        let span = match after_rows {
            0 => format!("over {}", counted(*forecasts, "forecast")),
            rows => format!("after {rows} rows"),
        };
        let (rmse, inside) = (significant(rmse, 3), 100.0 * coverage);
        writeln!(
            f,
            "\nOne step ahead, {span}: RMSE {rmse}, and {inside:.1}% inside the 95% interval."
        )?;
        let no_fault = match verdict {
            Some(_) => "The intervals held.",
            None => "That is too few to judge the intervals by.",
        };
        writeln!(f, "{}", paragraph(advice.unwrap_or(no_fault)))
    }
}

/// An estimator's error, with the feature's name for its number.
fn explain(cause: Error, names: &[String], rows: u64) -> String {
    match cause {
        Error::NotIdentified { .. } if rows < names.len() as u64 => format!(
            "{} coefficients are not identified by {}. Give more rows, fewer features, or \
             --prior-sd",
            names.len(),
            counted(rows, "row")
        ),
        Error::NotIdentified { column } | Error::BelowResolution { column } => {
            let name = format!("{:?}", names[usize::from(column)]);
            cause.to_string().replacen(&format!("feature {column}"), &name, 1)
        }
        _ => cause.to_string(),
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { rows, skipped, refused, precision, .. } = self;
        let y = self.y.as_deref().map_or_else(|| "A regression".to_owned(), printable);
        write!(f, "{y}, from {} in {precision}", counted(*rows, "row"))?;
        for (count, fate) in [(skipped, "skipped"), (refused, "refused by the gate")] {
            if *count > 0 {
                write!(f, "; {count} {fate}")?;
            }
        }
        writeln!(f, "\n\n{}", Table::of_estimates("coefficient", &self.coefficients))?;
        match self.noise_sd {
            Some(sd) if self.noise_is_given => {
                writeln!(f, "Noise sd {}, taken as known", significant(sd, 4))
            }
            Some(sd) => writeln!(f, "Noise sd {}", significant(sd, 4)),
            None => writeln!(f, "The noise is not known yet."),
        }?;
        if let Some(ln_evidence) = self.ln_evidence {
            writeln!(f, "ln evidence {ln_evidence:.2}")?;
        }
        if let Some(degree) = self.degree {
            writeln!(f, "Tuned on this log, to degree {degree}")?;
        }
        self.write_forecasts(f)?;
        if let Some(Rounding { coefficient_sds, forecast_sds }) = self.from_f64 {
            let [worst, typical] = [coefficient_sds, forecast_sds].map(|sds| {
                sds.map_or_else(|| "an unknown number of".to_owned(), |sds| significant(sds, 2))
            });
            let distance = format!(
                "Against f64, the coefficients are within {worst} posterior sd, and the forecasts \
                 differ by {typical} predictive sd."
            );
            writeln!(f, "\n{}", paragraph(&distance))?;
        }
        self.prior_rust.iter().try_for_each(|rust| write!(f, "\nThe prior, for firmware:\n{rust}"))
    }
}

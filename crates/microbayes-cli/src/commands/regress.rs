//! `microbayes regress`.

use anyhow::{Result, ensure};
use microbayes_host::state_space::Drifting;
use microbayes_host::{Literal, Model, regression};

use crate::flags::{MotionArgs, parse};
use crate::streaming::StreamArgs;

const MODEL: &str = "The model";

/// Fit a linear model one row at a time, as firmware would, and check its forecasts
///
/// The features are, in order: 1 for the intercept; each column of --x with its powers; and the
/// sine and cosine of each harmonic. There can be 32. With no prior the means are the least-squares
/// answer.
#[derive(clap::Args, Clone, Debug)]
#[command(after_help = "\
Examples:
  microbayes regress bench.csv --y reference --x raw,temperature --plot fit.svg
  microbayes regress co2.csv --y ppm --x day --period 365.25 --harmonics 2 --forget 0.98
  microbayes regress air.csv --y co --x sensor,temperature --drift auto
  microbayes regress today.csv --resume unit.snap --save unit.snap")]
pub(crate) struct Args {
    /// The column to predict, by name or by number from 1
    #[arg(long, value_name = "COL", required_unless_present_any = ["resume", "prior"])]
    #[arg(help_heading = MODEL)]
    y: Option<String>,
    /// The columns to predict it from
    #[arg(long, value_name = "COL,...", value_delimiter = ',', help_heading = MODEL)]
    #[arg(required_unless_present_any = ["resume", "prior"])]
    x: Vec<String>,
    /// Use the powers of each column up to this one [default: 1]
    #[arg(long, value_name = "N", help_heading = MODEL)]
    degree: Option<u8>,
    /// Add a cycle of this length in the first column of --x
    #[arg(long, value_name = "P", value_parser = parse::positive, help_heading = MODEL)]
    period: Option<Literal>,
    /// How many harmonics the cycle has [default: 1]
    #[arg(long, value_name = "N", requires = "period", help_heading = MODEL)]
    #[arg(value_parser = clap::value_parser!(u8).range(1..))]
    harmonics: Option<u8>,
    /// Leave out the constant feature
    #[arg(long, help_heading = MODEL)]
    no_intercept: bool,
    /// Give every coefficient, the intercept too, the prior 0 ± S
    #[arg(long, value_name = "S", value_parser = parse::positive, help_heading = MODEL)]
    #[arg(conflicts_with = "prior")]
    prior_sd: Option<Literal>,
    /// Take the noise's sd as known, rather than learn it
    #[arg(long, value_name = "S", value_parser = parse::positive, help_heading = MODEL)]
    noise_sd: Option<Literal>,
    /// With --forget, the sd of each feature's own noise, so that one at rest is not learned from
    #[arg(long, value_name = "SD,...", value_delimiter = ',', help_heading = MODEL)]
    #[arg(value_parser = parse::not_negative)]
    feature_noise: Vec<Literal>,
    /// Refuse a reading this many predictive sds from its forecast [default: 6, or none with --exact]
    #[arg(long, value_name = "SDS", value_parser = parse::positive, help_heading = MODEL)]
    gate: Option<Literal>,
    /// Choose the prior, the noise and the degree, up to --degree, by the evidence
    #[arg(long, conflicts_with_all = ["prior_sd", "noise_sd", "gate", "prior", "resume"])]
    #[arg(help_heading = MODEL)]
    tune: bool,
    /// Tune a prior sd for each feature, which switches off those that do not help
    #[arg(long, requires = "tune", help_heading = MODEL)]
    ard: bool,
    #[command(flatten)]
    pub(crate) motion: MotionArgs,
    #[command(flatten)]
    pub(crate) stream: StreamArgs,
}

impl Args {
    pub(crate) fn model(&self) -> Result<Box<dyn Model>> {
        if self.motion.has_drift()
            || self.stream.resumed()?.is_some_and(|file| Drifting::resumes(&file))
        {
            return Ok(Box::new(Drifting {
                regression: self.regression(),
                motion: self.motion.options(),
            }));
        }
        ensure!(
            !self.motion.needs_drift(),
            "--time and --smooth go with --drift, such as --drift auto"
        );
        Ok(Box::new(self.regression()))
    }

    fn regression(&self) -> regression::Options {
        regression::Options {
            y: self.y.clone(),
            x: self.x.clone(),
            degree: self.degree,
            period: self.period,
            harmonics: self.harmonics,
            no_intercept: self.no_intercept,
            prior_sd: self.prior_sd,
            noise_sd: self.noise_sd,
            feature_noise: self.feature_noise.clone(),
            gate: self.gate,
            tune: self.tune,
            ard: self.ard,
        }
    }
}

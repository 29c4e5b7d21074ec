//! `microbayes track`.

use microbayes_host::{Literal, state_space};

use crate::flags::{MotionArgs, parse};
use crate::streaming::StreamArgs;

const MODEL: &str = "The model";

/// Follow a level that wanders with a Kalman filter, whose noise and drift are learned from the log
///
/// They are learned from the first 100,000 rows. The filter then runs over all of them, as firmware
/// would, and its forecasts are checked.
#[derive(clap::Args, Clone, Debug)]
#[command(mut_arg("forget", |arg| arg.hide(true)), mut_arg("prior", |arg| arg.hide(true)))]
#[command(after_help = "\
Examples:
  microbayes track tank.csv --column depth --time minute --trend --plot depth.svg
  microbayes track gyro.csv --column rate --time-constant 3 --smooth states.csv")]
pub(crate) struct Args {
    /// The column of readings, by name or by number from 1
    #[arg(long, value_name = "COL", required_unless_present = "resume", help_heading = MODEL)]
    column: Option<String>,
    /// Give the level a rate
    #[arg(long, help_heading = MODEL)]
    trend: bool,
    /// Add a cycle of this length, in rows or in the unit of --time
    #[arg(long, value_name = "P", value_parser = parse::positive, help_heading = MODEL)]
    period: Option<Literal>,
    /// How many harmonics the cycle has [default: 1]
    #[arg(long, value_name = "N", requires = "period", help_heading = MODEL)]
    #[arg(value_parser = clap::value_parser!(u8).range(1..))]
    harmonics: Option<u8>,
    /// The time constant of the sensor's filter, in rows or in the unit of --time. Noise that lingers
    /// so long is not taken for movement. 0 is none [default: found from the log, if short]
    #[arg(long, value_name = "T", value_parser = parse::not_negative, help_heading = MODEL)]
    time_constant: Option<Literal>,
    /// Take the noise's sd as known, rather than learn it
    #[arg(long, value_name = "S", value_parser = parse::positive, help_heading = MODEL)]
    noise_sd: Option<Literal>,
    #[command(flatten)]
    pub(crate) motion: MotionArgs,
    #[command(flatten)]
    pub(crate) stream: StreamArgs,
}

impl Args {
    pub(crate) fn model(&self) -> state_space::Options {
        state_space::Options {
            column: self.column.clone(),
            trend: self.trend,
            period: self.period,
            harmonics: self.harmonics,
            time_constant: self.time_constant,
            noise_sd: self.noise_sd,
            motion: self.motion.options(),
        }
    }
}

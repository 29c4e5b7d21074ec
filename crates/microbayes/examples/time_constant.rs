//! Finds the time constant of a cooling probe by MCMC, since that fit has no closed form.
//!
//! Run it with `cargo run --example time_constant`. Add the name of a file to have the draws
//! written there, for `microbayes diagnose`.

use microbayes::Pcg32;
// These give a chip's bits on the host too, which `x.exp()` does not.
use microbayes::math::{exp, squared};
use microbayes::mcmc::{Chain, Goal, Outcome, Summary, Support};

const ROOM: f32 = 22.0;
const NOISE: f32 = 0.2;

/// Seconds, and °C then.
const READINGS: [(f32, f32); 6] =
    [(0.0, 71.9), (20.0, 54.2), (40.0, 42.4), (60.0, 35.3), (90.0, 28.7), (150.0, 23.9)];

/// The log of prior × likelihood, up to a constant. The prior is flat.
#[expect(clippy::trivially_copy_pass_by_ref, reason = "a sampler lends its state")]
fn ln_density(&[rise, seconds]: &[f32; 2]) -> f32 {
    let residual = |&(time, degrees): &(f32, f32)| degrees - ROOM - rise * exp(-time / seconds);
    -0.5 * READINGS.iter().map(|reading| squared(residual(reading) / NOISE)).sum::<f32>()
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut chain = Chain::bounded(ln_density, [10.0, 10.0], [Support::Free, Support::Positive])?;
    let (mut rng, mut summary) = (Pcg32::new(1, 1), Summary::new());
    let (goal, mut lines) = (Goal::ess(400.0, 20_000), vec!["rise,seconds".to_owned()]);
    let outcome =
        chain.run_with(ln_density, &mut rng, &mut summary, goal, |&[rise, seconds]| {
            lines.push(format!("{rise},{seconds}"));
            Ok([rise, seconds])
        })?;
    assert_eq!(outcome, Outcome::Precise);

    let [rise, seconds] = summary.estimates()?;
    println!("The probe starts {:.2} ± {:.2} °C above the room.", rise.mean, rise.sd);
    println!("Its time constant is {:.2} ± {:.2} s.", seconds.mean, seconds.sd);
    if let Some(file) = std::env::args_os().nth(1) {
        std::fs::write(file, lines.join("\n") + "\n")?;
    }
    Ok(())
}

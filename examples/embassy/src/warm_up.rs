//! Spare-time work: how long the sensor takes to warm up, a fit with no closed form.

use defmt::{info, warn};
use embassy_sync::blocking_mutex::raw::CriticalSectionRawMutex;
use embassy_sync::signal::Signal;
use microbayes::math::{exp, squared};
use microbayes::mcmc::{Chain, Estimate, Summary};
use microbayes::{Pcg32, Result};

pub static DONE: Signal<CriticalSectionRawMutex, ()> = Signal::new();

/// Seconds after power-on, and the error then in degrees, read with a noise of 0.05.
const ERRORS: [(f32, f32); 5] = [(0.0, 4.98), (1.0, 3.07), (2.0, 1.80), (3.0, 1.15), (4.0, 0.66)];

#[embassy_executor::task]
pub async fn sample() {
    match time_constant().await {
        Ok(seconds) => info!("the warm-up's time constant is {} +- {} s", seconds.mean, seconds.sd),
        Err(error) => warn!("the warm-up is not known: {}", error),
    }
    DONE.signal(());
}

async fn time_constant() -> Result<Estimate<f32>> {
    let ln_density = |&[degrees, seconds]: &[f32; 2]| {
        let misfit = |&(time, error): &(f32, f32)| (error - degrees * exp(-time / seconds)) / 0.05;
        -0.5 * ERRORS.iter().map(misfit).map(squared).sum::<f32>()
    };
    let mut chain = Chain::adaptive(ln_density, [4.0, 1.0])?;
    let (mut rng, mut summary) = (Pcg32::new(1, 1), Summary::new());
    while summary.count() < 1000 {
        // A step is short and bounded, so a reading never waits for long.
        chain.step(ln_density, &mut rng);
        if let Some(draw) = chain.draw()? {
            summary.observe(draw)?;
        }
        embassy_futures::yield_now().await;
    }
    let [_, seconds] = summary.estimates()?;
    Ok(seconds)
}

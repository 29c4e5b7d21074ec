//! Calibrates a sensor against a reference while it runs, and loses nothing to a power cut.
//!
//! A timer interrupt delivers readings. One task learns from them, flags changes and saves its
//! state; another samples a nonlinear model in the time that is left. Only `board` is particular
//! to QEMU.
#![no_std]
#![no_main]

mod board;
mod estimators;
mod store;
mod warm_up;

use defmt::{info, warn};
use embassy_executor::Spawner;

use crate::estimators::Estimators;
use crate::store::Store;

/// How many readings a power cut can cost, unless the sensor can give them again.
const SAVE_EVERY: u32 = 100;

#[embassy_executor::main]
async fn main(spawner: Spawner) {
    spawner.spawn(calibrate().expect("spawned once"));
    spawner.spawn(warm_up::sample().expect("spawned once"));
}

#[embassy_executor::task]
async fn calibrate() {
    let mut store = Store::new::<{ board::Flash::PAGES }>(board::Flash::new(), 0);
    let mut estimators = match store.load().await {
        Ok(Some(saved)) => saved,
        Ok(None) => Estimators::new(),
        Err(error) => {
            warn!("the saved state is of no use, so learning starts again: {}", error);
            Estimators::new()
        }
    };
    info!("starting at reading {} with state {=u32:08x}", estimators.next, estimators.digest());

    board::start_sensor(estimators.next);
    while let Some(reading) = board::READINGS.receive().await {
        match estimators.observe(&reading) {
            Ok(Some(change)) => {
                warn!(
                    "the sensor changed at reading {}",
                    u64::from(estimators.next) - change.delay
                );
            }
            Ok(None) => (),
            Err(error) => warn!("reading {} is refused: {}", reading.number, error),
        }
        if let Ok(range) = estimators.calibrated(reading.counts)
            && estimators.next % 250 == 0
        {
            info!("{} counts are {} to {} degrees", reading.counts, range.lower, range.upper);
        }
        if estimators.next % SAVE_EVERY == 0 {
            match store.save(&estimators).await {
                Ok(()) => info!(
                    "saved at reading {} with state {=u32:08x}",
                    estimators.next,
                    estimators.digest()
                ),
                Err(error) => warn!("not saved: {}", error),
            }
        }
    }
    info!("ending at reading {} with state {=u32:08x}", estimators.next, estimators.digest());
    warm_up::DONE.wait().await;
    board::power_off();
}

//! Fits the curve of a cooling probe by nonlinear least squares, and draws it in the terminal.
//!
//! Run it with `cargo run --example cooling`.

use microbayes::map::LeastSquares;
use microbayes::math::exp;
use microbayes::prelude::*;
use microbayes::regression::Noise;

/// Seconds, and °C then.
const READINGS: [(f32, f32); 7] = [
    (0.0, 72.6),
    (15.0, 56.2),
    (30.0, 48.9),
    (45.0, 39.1),
    (60.0, 36.0),
    (75.0, 30.4),
    (90.0, 29.3),
];

fn curve(&[room, rise, time_constant]: &[f32; 3], seconds: f32) -> f32 {
    room + rise * exp(-seconds / time_constant)
}

fn main() -> microbayes::Result<()> {
    let residuals = |parameters: [f32; 3]| {
        READINGS.iter().map(move |&(seconds, degrees)| degrees - curve(&parameters, seconds))
    };
    let fit = LeastSquares::new([20.0, 40.0, 30.0], Noise::Unknown)?.run(residuals, 50)?;
    let ([room, _, time_constant], [room_sd, _, time_constant_sd]) = (fit.map(), fit.sd());
    println!("The room is at {room:.1} ± {room_sd:.1} °C.");
    println!("The time constant is {time_constant:.1} ± {time_constant_sd:.1} s.");

    println!("\nEach reading (o) in the curve's 95% interval (=), from 10 to 80 °C:");
    for seconds in (0..=150_u8).step_by(15).map(f32::from) {
        let band = fit.derived(|parameters| curve(parameters, seconds))?.interval(0.95)?;
        let reading = READINGS.iter().find(|reading| reading.0 == seconds);
        let mark = |degrees: u8| match f32::from(degrees) {
            at if reading.is_some_and(|reading| reading.1.round() == at) => 'o',
            at if band.contains(at) => '=',
            _ => ' ',
        };
        println!("{seconds:>4} s |{}|", (10..=80).map(mark).collect::<String>());
    }
    Ok(())
}

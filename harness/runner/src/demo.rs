//! The main job: firmware learns from a real log under QEMU, and the host gets the same bits.

use std::collections::HashMap;

use anyhow::{Context, Result};

use crate::cross_check::{self, CrossCheck};
use crate::{Board, Record, Sources, costs, setup};

/// Runs the `co2` scenario on the Cortex-M4F, and prints what it shows.
pub fn run() -> Result<()> {
    let board = Board::CORTEX_M4F;
    setup::boards(&[board])?;
    eprintln!("Building for the host and for {board}");
    let check = CrossCheck::new(Sources::chosen("checks", &["co2"])?)?;
    let image = check.build(board)?;

    println!(
        "Weekly CO2 at Mauna Loa, 1958 to 2001 (Keeling and Whorf), on an emulated Cortex-M4F."
    );
    println!("The firmware learns a level, a trend and two yearly harmonics, in f32, and logs:\n");
    let mut figures = HashMap::new();
    let comparison = check.run(&image, "co2", "f32", |record| match record {
        Record::Note(note) => println!("  {note}"),
        Record::Value(value) => _ = figures.insert(value.label, value.number.to_f64()),
        Record::Cost(..) => (),
    })?;
    cross_check::require_same(std::slice::from_ref(&comparison))?;

    let figure = |label| figures.get(label).with_context(|| format!("the board gave no {label}"));
    let cost = costs::measure(&[board], &Sources::chosen("costs", &["co2"])?)?.remove(0);
    println!("\nError     {:.3} ppm RMS, over {} forecasts", figure("rmse")?, figure("forecasts")?);
    println!("Coverage  {:.1}% of readings in the 95% interval", 100.0 * figure("coverage")?);
    println!(
        "Cost      {} instructions an update ({} at most), {} bytes of state",
        cost.instructions, cost.worst, cost.state_bytes
    );
    println!("Host      bit-identical in all {} values", comparison.values);
    Ok(())
}

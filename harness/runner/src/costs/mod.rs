//! Measuring operations on the boards, and holding them to the committed table.

pub(crate) mod flash;
pub mod table;

use std::mem::take;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use serde::Serialize;

use crate::firmware::Image;
use crate::qemu::Run;
use crate::{Board, Measurement, Record, Sources, Value, cross_check, setup};

/// What one operation costs on one board.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Cost {
    /// The board's name.
    pub board: String,
    /// The name of the file that measures it.
    pub subject: String,
    /// The operation's name.
    pub operation: String,
    /// The mean instructions of a call, in steady state.
    pub instructions: u64,
    /// The instructions of the worst call that was seen, start-up included.
    pub worst: u64,
    /// The state that changes.
    pub state_bytes: u64,
    /// The most stack that a call was seen to use.
    pub stack_bytes: u64,
    /// The code and constants that the operation reaches.
    pub flash_bytes: u64,
    /// For a sampler, the smallest bulk effective sample size per million instructions.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ess_per_million_instructions: Option<f64>,
}

/// Measures the operations in these files on each of these boards.
pub fn measure(boards: &[Board], sources: &Sources) -> Result<Vec<Cost>> {
    setup::boards(boards)?;
    let on_board =
        |&board: &Board| measure_image(&Image::build(board, "costs", sources, |_| ())?, sources);
    Ok(boards.par_iter().map(on_board).collect::<Result<Vec<_>>>()?.concat())
}

/// Measures the operations of a `costs` program that was built from these files.
pub fn measure_image(image: &Image, sources: &Sources) -> Result<Vec<Cost>> {
    let (linker, mut costs) = (flash::Linker::new(image, &[])?, Vec::new());
    for subject in sources.names() {
        let (before, mut draws) = (costs.len(), Vec::new());
        let run = Run { counts_instructions: true, ..Run::new(image, &[]) };
        let outcome = Run { arguments: &[&subject], ..run }.records(|record| {
            match record {
                Record::Value(value) => draws.push(value),
                Record::Cost(measured) => costs.push(Cost {
                    board: image.board.name.into(),
                    subject: subject.clone(),
                    instructions: measured.mean(),
                    worst: measured.worst,
                    state_bytes: measured.state_bytes,
                    stack_bytes: measured.stack_bytes,
                    flash_bytes: linker.reached_from(measured.address)?,
                    ess_per_million_instructions: ess_rate(&measured, &take(&mut draws))?
                        .map(|rate| (10.0 * rate).round() / 10.0),
                    operation: measured.operation,
                }),
                Record::Note(_) => (),
            }
            Ok(())
        });
        outcome.with_context(|| format!("measuring {subject} on {}", image.board))?;
        ensure!(costs.len() > before, "{subject} measures nothing on {}", image.board);
    }
    Ok(costs)
}

/// The smallest bulk ESS among the parameters per million instructions, if there are draws. They
/// are all of one chain.
pub(crate) fn ess_rate(measured: &Measurement, values: &[Value]) -> Result<Option<f64>> {
    let parameters = cross_check::draws(values).next().map_or(0, <[Value]>::len);
    let mut sizes = Vec::new();
    for parameter in 1..parameters {
        let chain = cross_check::draws(values).map(|draw| draw[parameter].number.to_f64());
        sizes.push(microbayes_diagnostics::Chains::single(&chain.collect::<Vec<_>>())?.ess_bulk()?);
    }
    let per_million = |ess: f64| ess * 1e6 / measured.total as f64;
    Ok(sizes.into_iter().reduce(f64::min).map(per_million))
}

//! Measuring operations on the boards, and holding them to the committed table.

mod flash;
pub mod table;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use serde::Serialize;

use crate::firmware::Image;
use crate::qemu::Run;
use crate::{Board, Record, Sources, Value, cross_check, setup};

/// What one operation costs on one board.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Cost {
    /// The board's name.
    pub board: String,
    /// The operation's name.
    pub operation: String,
    /// The mean instructions of a call, in steady state.
    pub instructions: u64,
    /// The instructions of the dearest call that was seen, start-up included.
    pub dearest_instructions: u64,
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
    let mut costs = Vec::new();
    for name in sources.names() {
        let (before, mut draws) = (costs.len(), Vec::new());
        let run = Run { counts_instructions: true, ..Run::new(image, &[]) };
        let outcome = Run { arguments: &[&name], ..run }.records(|record| {
            match record {
                Record::Value(value) => draws.push(value),
                Record::Cost(operation, figures) => {
                    costs.push(Cost::new(image, operation, figures, &std::mem::take(&mut draws))?);
                }
                Record::Note(_) => (),
            }
            Ok(())
        });
        outcome.with_context(|| format!("measuring {name} on {}", image.board))?;
        ensure!(costs.len() > before, "{name} measures nothing on {}", image.board);
    }
    Ok(costs)
}

impl Cost {
    pub(crate) fn new(
        image: &Image,
        operation: String,
        [total, runs, dearest_instructions, state_bytes, stack_bytes, address]: [u64; 6],
        draws: &[Value],
    ) -> Result<Self> {
        let per_million = |ess: f64| (ess * 1e7 / total as f64).round() / 10.0;
        Ok(Self {
            board: image.board.name.into(),
            operation,
            instructions: (total + runs / 2) / runs.max(1),
            dearest_instructions,
            state_bytes,
            stack_bytes,
            flash_bytes: flash::reached_from(image, address)?,
            ess_per_million_instructions: smallest_ess(draws)?.map(per_million),
        })
    }
}

/// The smallest bulk ESS among the parameters, if there are draws. They are all of one chain.
fn smallest_ess(values: &[Value]) -> Result<Option<f64>> {
    let parameters = cross_check::draws(values).next().map_or(0, <[Value]>::len);
    let mut sizes = Vec::new();
    for parameter in 1..parameters {
        let chain = cross_check::draws(values).map(|draw| draw[parameter].number.to_f64());
        sizes.push(microbayes_diagnostics::Chains::single(&chain.collect::<Vec<_>>())?.ess_bulk()?);
    }
    Ok(sizes.into_iter().reduce(f64::min))
}

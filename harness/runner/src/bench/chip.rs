//! The regression beside other libraries on the boards, in instructions.

use std::process::Command;

use anyhow::{Context, Result};
use rayon::prelude::*;

use super::Row;
use crate::costs::{self, Cost};
use crate::firmware::Image;
use crate::{Board, Sources, root, setup};

/// A way to build, which ours and the peers share.
struct Build {
    /// What follows the workload's name.
    suffix: &'static str,
    board: Board,
    opt_level: &'static str,
}

const M4F: Board = Board::CORTEX_M4F;
const BUILDS: [Build; 4] = [
    Build { suffix: "", board: M4F, opt_level: "3" },
    Build { suffix: "/cortex-m0", board: Board::CORTEX_M0, opt_level: "3" },
    Build {
        suffix: "/target-cpu",
        board: Board { name: "cortex-m4f-target-cpu", cpu: Some("cortex-m4"), ..M4F },
        opt_level: "3",
    },
    Build { suffix: "/opt-level-s", board: Board { name: "cortex-m4f-s", ..M4F }, opt_level: "s" },
];

fn operations() -> impl Iterator<Item = String> {
    let sizes = |kind| [2, 4, 8, 16].map(|size| format!("{kind}/{size}"));
    ["regression", "tracking"].into_iter().flat_map(sizes)
}

/// The names of the workloads.
pub(super) fn workloads() -> impl Iterator<Item = String> {
    BUILDS.iter().flat_map(|build| operations().map(|operation| operation + build.suffix))
}

/// Runs the workloads whose names contain `filter`.
pub(super) fn run(filter: &str) -> Result<Vec<Row>> {
    let wanted = |build: &Build| -> Vec<_> {
        operations().filter(|name| format!("{name}{}", build.suffix).contains(filter)).collect()
    };
    let builds: Vec<_> = BUILDS.iter().filter(|build| !wanted(build).is_empty()).collect();
    setup::boards(&builds.iter().map(|build| build.board).collect::<Vec<_>>())?;
    let rows = builds.par_iter().map(|build| build.compare(&wanted(build)));
    Ok(rows.collect::<Result<Vec<_>>>()?.concat())
}

impl Build {
    fn compare(&self, operations: &[String]) -> Result<Vec<Row>> {
        let sources = Sources::chosen("costs", &["regression"])?;
        let measure = |program, folder| {
            let image = Image::build(self.board, program, &sources, |command: &mut Command| {
                command.env("CARGO_PROFILE_RELEASE_OPT_LEVEL", self.opt_level);
                command.current_dir(root().join(folder));
            })?;
            costs::measure_image(&image, &sources)
        };
        let (ours, peers) =
            (measure("costs", "harness/firmware")?, measure("peers", "harness/peers/chip")?);
        let row = |operation: &String| {
            let ours = ours.iter().find(|cost| cost.operation == *operation)?;
            let peer_name = |cost: &Cost| {
                Some(cost.operation.strip_prefix(operation)?.strip_prefix(' ')?.to_owned())
            };
            let rivals = peers.iter().filter_map(|cost| Some((peer_name(cost)?, cost)));
            let (peer, best) = rivals.min_by_key(|(_, cost)| cost.instructions)?;
            Some(Row {
                workload: format!("{operation}{}", self.suffix),
                unit: "instructions".into(),
                ours: ours.instructions as f64,
                peer,
                peer_value: best.instructions as f64,
                ratio: best.instructions as f64 / ours.instructions as f64,
                flash_bytes: Some([ours.flash_bytes, best.flash_bytes]),
            })
        };
        operations
            .iter()
            .map(|name| row(name).with_context(|| format!("{name} did not run")))
            .collect()
    }
}

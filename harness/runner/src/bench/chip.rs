//! The workloads of the boards. Ours and each peer is a program of `harness/peers/chip`.

use std::mem::take;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use super::cmsis_dsp;
use super::row::{Footprint, Peer, Results, Row};
use crate::costs::{self, flash::Linker};
use crate::firmware::{self, Image};
use crate::markdown::distinct;
use crate::qemu::Run;
use crate::{Board, Record, Sources, root, setup};

const OURS: &str = "microbayes";
const SIZES: [usize; 8] = [2, 3, 4, 7, 8, 13, 16, 24];

/// What a workload measures.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Instructions,
    EffectiveDraws,
    /// An error, in this unit.
    Error(&'static str),
}

struct Workload {
    name: String,
    /// Its name without the build, which is all that a program needs.
    argument: String,
    kind: Kind,
}

/// A way to build, which ours and the peers share.
struct Build {
    /// What follows a workload's name.
    suffix: &'static str,
    board: Board,
    opt_level: &'static str,
}

const M4F: Board = Board::CORTEX_M4F;
/// With the memory of the larger boards, since the peers' matrices do not fit in 16 KB.
const M0: Board = Board {
    name: "cortex-m0-large",
    machine: "microbit -global nrf51-soc.flash-size=4194304 -global nrf51-soc.sram-size=262144",
    memory: M4F.memory,
    ..Board::CORTEX_M0
};
const BUILDS: [Build; 5] = [
    Build { suffix: "", board: M4F, opt_level: "3" },
    Build { suffix: "/cortex-m0", board: M0, opt_level: "3" },
    Build { suffix: "/riscv32imac", board: Board::RISCV32IMAC, opt_level: "3" },
    Build {
        suffix: "/target-cpu",
        board: Board { name: "cortex-m4f-target-cpu", cpu: Some("cortex-m4"), ..M4F },
        opt_level: "3",
    },
    Build { suffix: "/opt-level-s", board: Board { name: "cortex-m4f-s", ..M4F }, opt_level: "s" },
];

/// The names of the workloads.
pub(super) fn workloads() -> impl Iterator<Item = String> {
    BUILDS.iter().flat_map(Build::workloads).map(|workload| workload.name)
}

/// Runs the workloads whose names are wanted.
pub(super) fn run(is_wanted: impl Fn(&str) -> bool) -> Vec<Result<Row>> {
    let wanted = BUILDS.iter().filter_map(|build| {
        let mut workloads = build.workloads();
        workloads.retain(|workload| is_wanted(&workload.name));
        (!workloads.is_empty()).then_some((build, workloads))
    });
    let wanted: Vec<_> = wanted.collect();
    let boards: Vec<_> = wanted.iter().map(|(build, _)| build.board).collect();
    if let Err(error) = setup::boards(&boards) {
        return vec![Err(error)];
    }
    wanted.par_iter().flat_map(|(build, workloads)| build.run(workloads)).collect()
}

impl Build {
    fn workloads(&self) -> Vec<Workload> {
        let mut all = Vec::new();
        let mut add = |argument: String, suffix: &str, kind| {
            all.push(Workload { name: argument.clone() + suffix, argument, kind });
        };
        for variant in ["", "/f64"] {
            for (job, size) in ["regression", "tracking"].iter().flat_map(|j| SIZES.map(|s| (j, s)))
            {
                add(format!("{job}/{size}{variant}"), self.suffix, Kind::Instructions);
            }
        }
        for variant in
            ["", "/buffered", "/i32", "/f32", "/solve", "/every-1", "/every-16", "/every-256"]
        {
            for size in [2, 4, 8] {
                add(format!("sums/{size}{variant}"), self.suffix, Kind::Instructions);
            }
        }
        let is_default = self.suffix.is_empty();
        for size in [2, 8] {
            // Without a suffix, the name is that of the host's workload.
            let suffix = if is_default { "/cortex-m4f" } else { self.suffix };
            add(format!("metropolis/gaussian{size}"), suffix, Kind::EffectiveDraws);
        }
        if is_default {
            for shape in ["2x1", "6x3", "9x3", "6x3/kinematic", "9x3/kinematic"] {
                add(format!("kalman/{shape}"), "", Kind::Instructions);
            }
            for size in [6, 13] {
                add(format!("drift/{size}"), "", Kind::Instructions);
            }
            add("sums/4/error".into(), "", Kind::Error("posterior sd"));
            add("accuracy/adc-counts".into(), "", Kind::Error("posterior sd"));
            add("accuracy/offset".into(), "", Kind::Error("posterior sd"));
            add("accuracy/idle".into(), "", Kind::Error("noise sd"));
        }
        all
    }

    /// A row for each workload that has one, and each failure.
    fn run(&self, workloads: &[Workload]) -> Vec<Result<Row>> {
        eprintln!("Building and running {} workloads on {}", workloads.len(), self.board);
        let names = workloads.iter().flat_map(|workload| workload.programs(self.board));
        let (mut programs, mut outcomes) = (Vec::new(), Vec::new());
        for &name in distinct(names) {
            match self.program(name).with_context(|| format!("{name} for {}", self.board)) {
                Ok(program) => programs.push(program),
                Err(error) => outcomes.push(Err(error)),
            }
        }
        outcomes.par_extend(workloads.par_iter().flat_map_iter(|workload| {
            let outcomes = workload.run(self.board, &programs).into_iter();
            outcomes.map(|outcome| outcome.with_context(|| workload.name.clone()))
        }));
        outcomes
    }

    fn program(&self, name: &'static str) -> Result<Program> {
        let is_c = ["cmsis_dsp", "kalman"].contains(&name);
        let objects = is_c.then(|| cmsis_dsp::objects(self.board, self.opt_level));
        let objects = objects.transpose()?.unwrap_or_default();
        let mut cargo = firmware::cargo_for(self.board, "rustc")?;
        cargo.env("CARGO_PROFILE_RELEASE_OPT_LEVEL", self.opt_level);
        cargo.current_dir(root().join("harness/peers/chip"));
        let image = Image::build_with(cargo, self.board, name, &Sources(Vec::new()), |command| {
            command.args(objects.iter().map(|object| format!("-Clink-arg={}", object.display())));
        })?;
        Ok(Program { name, linker: Linker::new(&image, &objects)?, image })
    }
}

struct Program {
    name: &'static str,
    image: Image,
    linker: Linker,
}

impl Program {
    /// What each way of using a library gave.
    fn enter(&self, workload: &Workload) -> Result<Vec<Peer>> {
        let (mut entries, mut draws) = (Vec::<Peer>::new(), Vec::new());
        let is_error = matches!(workload.kind, Kind::Error(_));
        let run = Run { counts_instructions: !is_error, ..Run::new(&self.image, &[]) };
        Run { arguments: &[&workload.argument], ..run }.records(|record| {
            let mut add = |name, value, footprint| {
                entries.push(Peer { name, value, is_wrong: false, footprint });
            };
            match record {
                Record::Cost(measured) => {
                    let rate = costs::ess_rate(&measured, &take(&mut draws))?;
                    let value = rate.unwrap_or(measured.mean() as f64);
                    let flash_bytes = self.linker.reached_from(measured.address)?;
                    let footprint = Footprint { worst_call: measured.worst, flash_bytes };
                    add(measured.operation, value, Some(footprint));
                }
                Record::Value(value) if is_error => add(value.label, value.number.to_f64(), None),
                Record::Value(value) if value.label == "is right" => {
                    let entry = entries.last_mut().context("a verdict on nothing")?;
                    entry.is_wrong = value.number.to_f64() == 0.0;
                }
                Record::Value(value) => draws.push(value),
                Record::Note(_) => (),
            }
            Ok(())
        })?;
        Ok(entries)
    }
}

impl Workload {
    /// The programs that enter ours and its peers on this board.
    fn programs(&self, board: Board) -> &'static [&'static str] {
        match self.name.split('/').next().unwrap_or_default() {
            "metropolis" => &[OURS, "gaussian_walk"],
            "kalman" | "drift" => &["kalman"],
            "sums" => &["sums"],
            _ if board.is_arm() => {
                &[OURS, "nalgebra", "flight_solver", "bayes_estimate", "minikalman", "cmsis_dsp"]
            }
            _ => &[OURS, "nalgebra", "flight_solver", "bayes_estimate", "minikalman"],
        }
    }

    /// The failures of any programs that were built, and then the row.
    fn run(&self, board: Board, programs: &[Program]) -> Vec<Result<Row>> {
        let (mut entries, mut missing, mut outcomes) = (Vec::new(), Vec::new(), Vec::new());
        for &name in self.programs(board) {
            let program = programs.iter().find(|program| program.name == name);
            match program.map(|program| program.enter(self).context(name)) {
                Some(Ok(more)) => entries.extend(more),
                failure => {
                    missing.push(name.to_owned());
                    outcomes.extend(failure.and_then(Result::err).map(Err));
                }
            }
        }
        outcomes.push(self.row(entries, missing));
        outcomes
    }

    fn row(&self, mut peers: Vec<Peer>, missing: Vec<String>) -> Result<Row> {
        let place = peers.iter().position(|entry| entry.name == OURS);
        let ours = peers.remove(place.with_context(|| format!("{OURS} gave no result"))?);
        ensure!(!ours.is_wrong, "{OURS} gave a wrong answer");
        let unit = match self.kind {
            Kind::Instructions => "instructions",
            Kind::EffectiveDraws => "ESS per million instructions",
            Kind::Error(unit) => unit,
        };
        let row = Results {
            workload: self.name.clone(),
            unit: unit.into(),
            more_is_better: self.kind == Kind::EffectiveDraws,
            ours: ours.value,
            peers,
            missing,
            note: None,
        }
        .compare()?;
        Ok(Row { footprint: ours.footprint, ..row })
    }
}

//! The project's tasks. Each sets up what it needs.

mod replay;
mod test_all;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Parser;
use runner::bench::{self, Bench};
use runner::costs::table::Table;
use runner::cross_check::{self, CrossCheck};
use runner::{BOARDS, BadInput, Board, Sources, calibration, costs, embassy, no_panic, process};

/// The project's tasks. Each sets up what it needs, and says what it installs.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Learn from the shipped CO2 log on an emulated Cortex-M4F, and compare with the host
    Demo,
    /// Run every check
    TestAll {
        /// Only the checks whose name holds one of these
        only: Vec<String>,
    },
    /// Run clippy on what test-all does not build: the benchmarks, fuzz targets and header
    /// generator
    LintTools,
    /// Run scenarios on the host and the boards, and compare every value bit for bit
    CrossCheck {
        #[command(flatten)]
        choice: Choice,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Run a streaming command of `microbayes` on a board beside the host, and compare every result
    #[command(disable_help_flag = true)]
    Replay {
        /// The log, --board, --command and the flags of that command
        #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
        words: Vec<OsString>,
    },
    /// Measure instructions, state, stack and flash on the boards
    Costs {
        #[command(flatten)]
        choice: Choice,
        /// Print JSON
        #[arg(long)]
        json: bool,
        /// Replace the table in docs/costs.md, to which test-all holds the costs
        #[arg(long, conflicts_with_all = ["board", "files"])]
        write: bool,
    },
    /// Time the workloads beside the best other libraries, in one run
    Bench {
        /// Only workloads whose name holds one of these, or matches it with * for any one part
        filters: Vec<String>,
        /// Print JSON
        #[arg(long)]
        json: bool,
        /// Renew these workloads' figures in the tables of docs/performance.md
        #[arg(long)]
        write: bool,
    },
    /// Measure how often each estimator's 95% interval holds the truth, beside other libraries'
    Calibration {
        /// Only estimators whose name holds this
        filter: Option<String>,
        /// The seed of the simulated logs
        #[arg(long, default_value_t = calibration::SEED)]
        seed: u64,
        /// Print JSON
        #[arg(long)]
        json: bool,
        /// Renew the tables of docs/calibration.md
        #[arg(long, conflicts_with_all = ["filter", "seed"])]
        write: bool,
    },
    /// Build the C library and its header for a target
    CLibrary {
        /// The Rust target, such as thumbv7em-none-eabihf
        #[arg(long)]
        target: String,
        /// The processor, such as cortex-m33. With it, a soft-float target uses the chip's FPU
        #[arg(long)]
        cpu: Option<String>,
        /// The folder for the library, the headers and the files for CMake and Make
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
    },
    /// Build the C library for every listed chip, as one bundle for people with no Rust
    Dist {
        /// The bundle's folder
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
    },
    /// Link each library of the bundle with GCC alone, and compare its bits with the host's
    DistCheck,
    /// Renew the C library's committed header
    CHeader,
    /// Run the C example and tests on the host and two boards, and measure the library's costs
    CCheck,
    /// Run the Embassy example under QEMU, and show its log
    Embassy {
        /// Also cut its power at every byte of a save
        #[arg(long)]
        cut_power: bool,
    },
    /// Build firmware and install the command outside the checkout, from packages and from git
    Newcomer,
    /// Show at link time that no operation of the core can panic or allocate
    NoPanic(Choice),
    /// Write the draws that a scenario makes on a board, for `microbayes diagnose`
    Draws {
        /// A scenario's name, or the path of one of your own
        scenario: PathBuf,
        /// The board
        #[arg(long, default_value = "cortex-m4f")]
        board: Board,
        /// The float
        #[arg(long, default_value = "f32", value_parser = cross_check::FLOATS)]
        precision: String,
        /// The file to write
        #[arg(long, value_name = "FILE.csv")]
        out: PathBuf,
    },
    /// Run the tests that take too long for test-all, such as 10⁸ updates in f32
    Soak,
}

#[derive(clap::Args)]
struct Choice {
    /// Only these files of harness/scenarios, by name; or paths of files of your own
    files: Vec<PathBuf>,
    /// Only this board; may be repeated
    #[arg(long)]
    board: Vec<Board>,
}

impl Choice {
    fn boards<'a>(&'a self, default: &'a [Board]) -> &'a [Board] {
        if self.board.is_empty() { default } else { &self.board }
    }
}

fn main() -> ExitCode {
    match run(Task::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if microbayes_cli::output::is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::from(if error.is::<BadInput>() { 2 } else { 1 })
        }
    }
}

fn run(task: Task) -> Result<()> {
    match task {
        Task::Demo => runner::demo::run(),
        Task::TestAll { only } => test_all::run(&only),
        Task::LintTools => test_all::lint_tools(),
        Task::CrossCheck { choice, json } => {
            let check = CrossCheck::new(Sources::chosen("checks", &choice.files)?)?;
            let comparisons = check.on(choice.boards(&BOARDS))?;
            print(json, &comparisons, || cross_check::table(&comparisons))?;
            cross_check::require_same(&comparisons)
        }
        Task::Replay { words } => replay::run(words),
        Task::Costs { choice, json, write } => {
            let sources = Sources::chosen("costs", &choice.files)?;
            let table = Table::measured(costs::measure(choice.boards(&BOARDS), &sources)?)?;
            if write {
                table.commit()?;
            }
            print(json, &table.costs, || table.to_markdown())
        }
        Task::Bench { filters, json, write } => {
            let bench = Bench::new()?;
            // A fault in the page should show before the run, not after it.
            write.then(|| bench.write(&[])).transpose()?;
            let (rows, failures) = bench.run(&filters)?;
            write.then(|| bench.write(&rows)).transpose()?;
            print(json, &rows, || bench::table(&rows))?;
            ensure!(failures.is_empty(), "not all could be measured:\n{}", failures.join("\n"));
            Ok(())
        }
        Task::Calibration { filter, seed, json, write } => {
            let cases = calibration::measure(&filter.unwrap_or_default(), seed)?;
            write.then(|| calibration::write(&cases)).transpose()?;
            print(json, &cases, || calibration::tables(&cases))
        }
        Task::CLibrary { target, cpu, out } => {
            runner::c_library::build(&target, cpu.as_deref(), &out)
        }
        Task::Dist { out } => runner::c_library::write_bundle(&out),
        Task::DistCheck => runner::c_library::check_bundle(),
        Task::CHeader => runner::c_library::write_header(),
        Task::CCheck => runner::c_library::check(),
        Task::Embassy { cut_power } => {
            println!("{}", embassy::Boot::of(&embassy::build()?, &[])?.log.join("\n"));
            if cut_power {
                println!("Nothing was lost in {} power cuts.", embassy::check()?);
            }
            Ok(())
        }
        Task::Newcomer => runner::newcomer::check(),
        Task::NoPanic(choice) => {
            let probes = Sources::chosen("probes", &choice.files)?;
            no_panic::check(choice.boards(&no_panic::BOARDS), &probes)?;
            println!("No panic and no heap in: {}", probes.names().join(", "));
            Ok(())
        }
        Task::Draws { scenario, board, precision, out } => {
            let draws = cross_check::write_draws(board, &scenario, &precision, &out)?;
            println!("{draws} draws from {board} are in {}", out.display());
            Ok(())
        }
        Task::Soak => process::run(&mut process::cargo(
            "test --release --package microbayes-tests --no-default-features --test regression \
             --test sums --test state_space -- --ignored --nocapture soak",
        )),
    }
}

fn print(
    json: bool,
    result: &impl serde::Serialize,
    for_a_person: impl FnOnce() -> String,
) -> Result<()> {
    let text = if json { serde_json::to_string_pretty(result)? } else { for_a_person() };
    microbayes_cli::output::print(format_args!("{}\n", text.trim_end()))
}

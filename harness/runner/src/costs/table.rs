//! The committed table of costs, which is also the manual's page, and the gate that it sets.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};

use super::Cost;
use crate::markdown::{Grid, distinct};
use crate::{BOARDS, root, sysroot};

const COMPILER: &str = "Compiler: ";
const COLUMNS: [&str; 5] = ["instructions", "worst", "state", "stack", "flash"];
const INSTRUCTIONS: &str = "Instructions: mean / worst";
const BYTES: &str = "Bytes: state / stack / flash";
const ESS: &str = "ESS per million instructions";

/// Costs, and the compiler that gave them.
#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    /// The compiler's version, and where its core library came from.
    pub compiler: String,
    /// Each operation on each board.
    pub costs: Vec<Cost>,
}

impl Table {
    /// Costs that were just measured.
    pub fn measured(costs: Vec<Cost>) -> Result<Self> {
        for (index, cost) in costs.iter().enumerate() {
            let is_repeated = costs[..index].iter().any(|earlier| earlier.is_of(cost));
            ensure!(!is_repeated, "two operations are named {}", cost.operation);
        }
        // rustup's core library has other soft-float routines than one built from source.
        let is_rustups = sysroot::substitute(BOARDS[0].target)?.is_none();
        let core = if is_rustups { "rustup's core" } else { "core built from source" };
        Ok(Self { compiler: format!("rustc {}, {core}", sysroot::version()?), costs })
    }

    /// The table in the manual.
    pub fn committed() -> Result<Self> {
        Self::parse(&fs::read_to_string(page())?.replace("\r\n", "\n"))
    }

    /// Replaces the table in the manual, and keeps the text above it.
    pub fn commit(&self) -> Result<()> {
        let text = fs::read_to_string(page())?;
        let (introduction, _) = text.split_once(COMPILER).context("the page names no compiler")?;
        Ok(fs::write(page(), format!("{introduction}{}", self.to_markdown()))?)
    }

    /// Fails if a cost has risen by 5%, or by 25% under another compiler, or is in only one table.
    pub fn hold_to(&self, committed: &Self) -> Result<()> {
        let allowed = if self.compiler == committed.compiler { 1.05 } else { 1.25 };
        let mut faults = Vec::new();
        for old in committed.costs.iter().filter(|old| self.find(old).is_none()) {
            faults.push(format!("{} {} is no longer measured", old.board, old.operation));
        }
        for new in &self.costs {
            let name = format!("{} {}", new.board, new.operation);
            let Some(old) = committed.find(new) else {
                faults.push(format!("{name} is not in the table"));
                continue;
            };
            for ((column, old), new) in COLUMNS.iter().zip(old.figures()).zip(new.figures()) {
                if new as f64 > old as f64 * allowed {
                    faults.push(format!("{name}: {column} rose from {old} to {new}"));
                }
            }
            let [old, new] =
                [old, new].map(|cost| cost.ess_per_million_instructions.unwrap_or(0.0));
            if new * allowed < old {
                faults
                    .push(format!("{name}: ESS per million instructions fell from {old} to {new}"));
            }
        }
        let advice = "If that is intended, run `cargo xtask costs --write`.";
        ensure!(faults.is_empty(), "the cost gate fails:\n{}\n{advice}", faults.join("\n"));
        Ok(())
    }

    /// A section for each subject, whose tables have an operation a row and a board a column.
    pub fn to_markdown(&self) -> String {
        let subjects = distinct(self.costs.iter().map(|cost| &cost.subject));
        let mut parts = vec![format!("{COMPILER}{}\n", self.compiler)];
        if subjects.len() > 1 {
            let links: Vec<_> = subjects.iter().map(|name| format!("[{name}](#{name})")).collect();
            parts.push(links.join(" · ") + "\n");
        }
        for subject in subjects {
            parts.push(format!("## {subject}\n"));
            let costs = || self.costs.iter().filter(|cost| cost.subject == *subject);
            for title in [INSTRUCTIONS, BYTES, ESS] {
                let mut grid = Grid::new(title);
                for cost in costs() {
                    if let Some(cell) = cost.cell(title) {
                        grid.set(&cost.operation, &cost.board, cell);
                    }
                }
                parts.extend((!grid.is_empty()).then(|| grid.to_string()));
            }
        }
        parts.join("\n")
    }

    fn parse(text: &str) -> Result<Self> {
        let (_, text) = text.split_once(COMPILER).context("the table names no compiler")?;
        let compiler = text.lines().next().unwrap_or_default().into();
        let (mut costs, mut subject) = (Vec::<Cost>::new(), "");
        for paragraph in text.split("\n\n") {
            subject = paragraph.strip_prefix("## ").unwrap_or(subject);
            let Some(grid) = Grid::parse(paragraph) else { continue };
            for (operation, board, cell) in grid.cells() {
                let [board, subject, operation] = [board, subject, operation].map(str::to_owned);
                let new = Cost { board, subject, operation, ..Cost::default() };
                let index = costs.iter().position(|cost| cost.is_of(&new)).unwrap_or_else(|| {
                    costs.push(new);
                    costs.len() - 1
                });
                costs[index].read_cell(grid.title(), cell)?;
            }
        }
        Ok(Self { compiler, costs })
    }

    fn find(&self, like: &Cost) -> Option<&Cost> {
        self.costs.iter().find(|cost| cost.is_of(like))
    }
}

impl Cost {
    fn is_of(&self, other: &Self) -> bool {
        self.board == other.board && self.operation == other.operation
    }

    fn figures(&self) -> [u64; 5] {
        let Self { instructions, state_bytes, stack_bytes, flash_bytes, .. } = *self;
        [instructions, self.worst, state_bytes, stack_bytes, flash_bytes]
    }

    /// What the table with this title shows of it.
    fn cell(&self, title: &str) -> Option<String> {
        let [mean, worst, state, stack, flash] = self.figures();
        match title {
            INSTRUCTIONS => Some(format!("{mean} / {worst}")),
            BYTES => Some(format!("{state} / {stack} / {flash}")),
            _ => self.ess_per_million_instructions.map(|ess| ess.to_string()),
        }
    }

    fn read_cell(&mut self, title: &str, cell: &str) -> Result<()> {
        match (title, &cell.split(" / ").collect::<Vec<_>>()[..]) {
            (INSTRUCTIONS, [mean, worst]) => {
                (self.instructions, self.worst) = (mean.parse()?, worst.parse()?);
            }
            (BYTES, [state, stack, flash]) => {
                (self.state_bytes, self.stack_bytes) = (state.parse()?, stack.parse()?);
                self.flash_bytes = flash.parse()?;
            }
            (ESS, [ess]) => self.ess_per_million_instructions = Some(ess.parse()?),
            _ => bail!("cannot read `{cell}` under `{title}`. Run: cargo xtask costs --write"),
        }
        Ok(())
    }
}

fn page() -> PathBuf {
    root().join("docs/costs.md")
}

#[cfg(test)]
mod tests {
    use super::{Cost, Table};

    fn cost(operation: &str, figures: [u64; 5], ess: Option<f64>) -> Cost {
        let [instructions, worst, state_bytes, stack_bytes, flash_bytes] = figures;
        Cost {
            board: "board".into(),
            subject: "subject".into(),
            operation: operation.into(),
            instructions,
            worst,
            state_bytes,
            stack_bytes,
            flash_bytes,
            ess_per_million_instructions: ess,
        }
    }

    #[test]
    fn the_gate_allows_5_percent_or_25_under_another_compiler() {
        let table = |compiler: &str, operation, figures, ess| Table {
            compiler: compiler.into(),
            costs: vec![cost(operation, figures, Some(ess))],
        };
        let passes = |table: Table, committed: &Table| table.hold_to(committed).is_ok();
        let committed = &table("a", "step", [100; 5], 100.0);
        assert!(passes(table("a", "step", [105, 105, 105, 105, 50], 96.0), committed));
        assert!(!passes(table("a", "step", [106, 100, 100, 100, 100], 100.0), committed));
        assert!(!passes(table("a", "step", [100, 100, 100, 100, 106], 100.0), committed));
        assert!(!passes(table("a", "step", [100; 5], 95.0), committed));
        assert!(passes(table("b", "step", [125, 100, 100, 100, 100], 100.0), committed));
        assert!(!passes(table("b", "step", [100, 126, 100, 100, 100], 100.0), committed));
        assert!(!passes(table("a", "other", [1; 5], 100.0), committed));
    }

    #[test]
    fn a_written_table_reads_back() {
        let costs = vec![
            cost("step", [1, 2, 3, 4, 5], Some(6.5)),
            Cost { board: "other".into(), ..cost("step", [7, 8, 9, 10, 11], None) },
            Cost { subject: "second".into(), ..cost("read", [12, 13, 14, 15, 16], None) },
        ];
        let table = Table { compiler: "a".into(), costs };
        assert_eq!(Table::parse(&table.to_markdown()).unwrap(), table);
    }
}

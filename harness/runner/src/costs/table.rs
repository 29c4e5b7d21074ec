//! The committed table of costs, which is also the manual's page, and the gate that it sets.

use std::fmt::Write;
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::Cost;
use crate::{BOARDS, root, sysroot};

const COMPILER: &str = "Compiler: ";
const COLUMNS: [&str; 5] = ["instructions", "dearest", "state", "stack", "flash"];

/// Costs, and the compiler that gave them.
#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    /// The compiler's version, and where its core library came from.
    pub compiler: String,
    /// The rows, board by board.
    pub costs: Vec<Cost>,
}

impl Table {
    /// Costs that were just measured.
    pub fn measured(costs: Vec<Cost>) -> Result<Self> {
        // rustup's core library has other soft-float routines than one built from source.
        let is_rustups = sysroot::substitute(BOARDS[0].target)?.is_none();
        let core = if is_rustups { "rustup's core" } else { "core built from source" };
        Ok(Self { compiler: format!("rustc {}, {core}", sysroot::version()?), costs })
    }

    /// The table in the manual.
    pub fn committed() -> Result<Self> {
        Self::parse(&fs::read_to_string(page())?)
    }

    /// Replaces the table in the manual, and keeps the text above it.
    pub fn commit(&self) -> Result<()> {
        let text = fs::read_to_string(page())?;
        let (introduction, _) = text.split_once(COMPILER).context("the page names no compiler")?;
        Ok(fs::write(page(), format!("{introduction}{}", self.to_markdown()?))?)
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

    /// A table for each board.
    pub fn to_markdown(&self) -> Result<String> {
        let mut text = format!("{COMPILER}{}\n", self.compiler);
        for rows in self.costs.chunk_by(|a, b| a.board == b.board) {
            let width = rows.iter().map(|row| row.operation.len()).max().unwrap_or(0).max(9);
            write!(text, "\n## {}\n\n| {:width$} |", rows[0].board, "operation")?;
            COLUMNS.iter().try_for_each(|column| write!(text, " {column:>7} |"))?;
            writeln!(
                text,
                "     ESS |\n|:{:-<width$}-|-------------:|{}",
                "",
                "--------:|".repeat(5)
            )?;
            for row in rows {
                write!(text, "| {:width$} |", row.operation)?;
                for (figure, column) in row.figures().iter().zip(COLUMNS) {
                    write!(text, " {figure:>0$} |", column.len().max(7))?;
                }
                let ess = row.ess_per_million_instructions.map(|ess| ess.to_string());
                writeln!(text, " {:>7} |", ess.unwrap_or_default())?;
            }
        }
        Ok(text)
    }

    fn parse(text: &str) -> Result<Self> {
        let mut lines = text.split_once(COMPILER).context("the table names no compiler")?.1.lines();
        let compiler = lines.next().unwrap_or_default().into();
        let (mut board, mut costs) = ("", Vec::new());
        for line in lines {
            board = line.strip_prefix("## ").unwrap_or(board);
            let cells: Vec<_> = line.split('|').map(str::trim).collect();
            if let ["", operation, instructions, dearest, state, stack, flash, ess, ""] = cells[..]
                && let Ok(instructions) = instructions.parse()
            {
                costs.push(Cost {
                    board: board.into(),
                    operation: operation.into(),
                    instructions,
                    dearest_instructions: dearest.parse()?,
                    state_bytes: state.parse()?,
                    stack_bytes: stack.parse()?,
                    flash_bytes: flash.parse()?,
                    ess_per_million_instructions: ess.parse().ok(),
                });
            }
        }
        Ok(Self { compiler, costs })
    }

    fn find(&self, like: &Cost) -> Option<&Cost> {
        self.costs.iter().find(|cost| cost.board == like.board && cost.operation == like.operation)
    }
}

impl Cost {
    fn figures(&self) -> [u64; 5] {
        let Self { instructions, state_bytes, stack_bytes, flash_bytes, .. } = *self;
        [instructions, self.dearest_instructions, state_bytes, stack_bytes, flash_bytes]
    }
}

fn page() -> PathBuf {
    root().join("docs/costs.md")
}

#[cfg(test)]
mod tests {
    use super::Table;

    fn table(compiler: &str, row: &str) -> Table {
        Table::parse(&format!("Compiler: {compiler}\n## board\n| {row} |")).unwrap()
    }

    #[test]
    fn the_gate_allows_5_percent_or_25_under_another_compiler() {
        let committed = table("a", "step | 100 | 100 | 100 | 100 | 100 | 100");
        let passes = |compiler, row| table(compiler, row).hold_to(&committed).is_ok();
        assert!(passes("a", "step | 105 | 105 | 105 | 105 | 50 | 96"));
        assert!(!passes("a", "step | 106 | 100 | 100 | 100 | 100 | 100"));
        assert!(!passes("a", "step | 100 | 100 | 100 | 100 | 106 | 100"));
        assert!(!passes("a", "step | 100 | 100 | 100 | 100 | 100 | 95"));
        assert!(passes("b", "step | 125 | 100 | 100 | 100 | 100 | 100"));
        assert!(!passes("b", "step | 100 | 126 | 100 | 100 | 100 | 100"));
        assert!(!passes("a", "other | 1 | 1 | 1 | 1 | 1 | "));
    }

    #[test]
    fn a_written_table_reads_back() {
        let table = table("a", "step | 1 | 2 | 3 | 4 | 5 | 6.5");
        assert_eq!(table.costs[0].figures(), [1, 2, 3, 4, 5]);
        assert_eq!(Table::parse(&table.to_markdown().unwrap()).unwrap(), table);
    }
}

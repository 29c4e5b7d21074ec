//! The tables of results, for a terminal and for `docs/performance.md`.
//!
//! In the page, a table stands between `<!-- bench LAYOUT PATTERN... -->` and `<!-- end -->`. A
//! pattern is a workload's name, in which `*` stands for any one part between slashes.
//!
//! | Layout | Rows | Columns |
//! |---|---|---|
//! | `list` | workloads | the ratio, ours, the best peer, worst calls, flash and notes |
//! | `ratios` | patterns | what the first `*` stands for |
//! | `peers` | libraries | workloads, each with its worst call and flash on a board |

use anyhow::{Result, bail, ensure};
use microbayes_host::text::significant;

use super::{Footprint, Row};
use crate::markdown::{Grid, renew_tables};

/// A row for each workload.
pub fn table(rows: &[Row]) -> String {
    let mut grid = Grid::new("Workload");
    for row in rows {
        list(&mut grid, &row.workload, Some(row));
    }
    grid.to_string()
}

/// The page with these rows in its tables. The figures of other workloads stay.
pub(super) fn renew(page: &str, workloads: &[String], rows: &[Row]) -> Result<String> {
    renew_tables(page, "bench", |words, old| renew_table(words, old, workloads, rows))
}

fn renew_table(words: &str, old: &str, workloads: &[String], rows: &[Row]) -> Result<Grid> {
    let mut words = words.split_whitespace();
    let layout = words.next().unwrap_or_default();
    let title = match layout {
        "list" => "Workload",
        "ratios" => "Ratio",
        "peers" => "Library",
        _ => bail!("`{layout}` is no layout of a table: give list, ratios or peers"),
    };
    let mut shown = Vec::new();
    for pattern in words {
        let before = shown.len();
        for name in workloads {
            let row = rows.iter().find(|row| row.workload == *name);
            shown.extend(starred(pattern, name).map(|part| (pattern, part, name, row)));
        }
        ensure!(shown.len() > before, "no workload matches `{pattern}`");
    }
    let fill = |grid: &mut Grid, pattern, part, name, row: Option<&Row>| match layout {
        "list" => list(grid, &format!("`{name}`"), row),
        "ratios" => grid.set(&format!("`{pattern}`"), part, row.map(ratio).unwrap_or_default()),
        _ => peers(grid, &format!("`{name}`"), row),
    };

    // First the places, so that the order is the marker's whichever workloads were run.
    let mut grid = Grid::new(title);
    for &(pattern, part, name, _) in &shown {
        fill(&mut grid, pattern, part, name, None);
    }
    let is_partial = shown.iter().any(|(.., row)| row.is_none());
    if is_partial && let Some(old) = Grid::parse(old) {
        old.cells().for_each(|(row, column, cell)| grid.set(row, column, cell.into()));
    }
    for (pattern, part, name, row) in shown.into_iter().filter(|(.., row)| row.is_some()) {
        fill(&mut grid, pattern, part, name, row);
    }
    Ok(grid)
}

/// If `name` matches, the part for which the first `*` stands, or else all of it.
pub(super) fn starred<'a>(pattern: &str, name: &'a str) -> Option<&'a str> {
    let pairs = || pattern.split('/').zip(name.split('/'));
    let matches = pattern.split('/').count() == name.split('/').count()
        && pairs().all(|(wanted, part)| wanted == "*" || wanted == part);
    matches.then(|| pairs().find(|(wanted, _)| *wanted == "*").map_or(name, |(_, part)| part))
}

fn list(grid: &mut Grid, name: &str, row: Option<&Row>) {
    let cells = row.map(|row| {
        let best = row.peers.iter().find(|peer| peer.name == row.peer);
        let both = row.footprint.zip(best.and_then(|peer| peer.footprint));
        let [worst, flash] = both.map_or_else(Default::default, |(ours, theirs)| {
            let [ours, theirs] = [ours, theirs].map(in_figures);
            [0, 1].map(|part| format!("{} / {}", ours[part], theirs[part]))
        });
        let missing =
            (!row.missing.is_empty()).then(|| format!("without {}", row.missing.join(", ")));
        let cheaper_but_wrong =
            row.peers.iter().filter(|peer| peer.is_wrong && peer.value < row.peer_value);
        let wrong = cheaper_but_wrong.map(|peer| peer.value).reduce(f64::min);
        let wrong = wrong.map(|value| format!("a wrong answer costs {}", figure(value)));
        let notes: Vec<_> = [row.note.clone(), wrong, missing].into_iter().flatten().collect();
        let (unit, peer) = (row.unit.clone(), row.peer.clone());
        let [ours, theirs] = [row.ours, row.peer_value].map(figure);
        [ratio(row), ours, theirs, unit, peer, worst, flash, notes.join("; ")]
    });
    let columns = [
        "Ratio",
        "Ours",
        "Peer",
        "Unit",
        "Best peer",
        "Worst call: ours / peer",
        "Flash, kB",
        "Note",
    ];
    for (column, cell) in columns.into_iter().zip(cells.unwrap_or_default()) {
        grid.set(name, column, cell);
    }
}

fn peers(grid: &mut Grid, name: &str, row: Option<&Row>) {
    let mut set = |library: &str, value: String, footprint: Option<Footprint>| {
        let [worst, flash] = footprint.map(in_figures).unwrap_or_default();
        grid.set(library, name, value);
        grid.set(library, &format!("Worst of {name}"), worst);
        grid.set(library, &format!("kB of {name}"), flash);
    };
    let ours = row.map(|row| figure(row.ours)).unwrap_or_default();
    set("microbayes", ours, row.and_then(|row| row.footprint));
    for peer in row.iter().flat_map(|row| &row.peers) {
        let verdict = if peer.is_wrong { ", wrong" } else { "" };
        set(&peer.name, figure(peer.value) + verdict, peer.footprint);
    }
    for missing in row.iter().flat_map(|row| &row.missing) {
        grid.set(missing, name, "missing".into());
    }
}

/// The worst call, and the flash in kB.
fn in_figures(Footprint { worst_call, flash_bytes }: Footprint) -> [String; 2] {
    [figure(worst_call as f64), format!("{:.1}", flash_bytes as f64 / 1000.0)]
}

fn ratio(row: &Row) -> String {
    if row.ratio < 10.0 { format!("{:.2}", row.ratio) } else { figure(row.ratio) }
}

/// A count in full and anything else to three digits, with thousands in groups.
fn figure(value: f64) -> String {
    // JSON has no infinity, so a topic gives the largest `f32` for one.
    if value >= f32::MAX.into() {
        return "not finite".into();
    }
    let is_count = value >= 1.0 && value.fract() == 0.0;
    if value >= 1e9 || value < 1000.0 && !is_count {
        return significant(value, 3);
    }
    let step = if is_count { 1.0 } else { 10.0_f64.powi(value.log10() as i32 - 2) };
    match ((value / step).round() * step) as u64 {
        whole @ ..1000 => whole.to_string(),
        whole => format!("{},{:03}", figure((whole / 1000) as f64), whole % 1000),
    }
}

#[cfg(test)]
mod tests {
    use super::super::row::{Peer, Results, Row};
    use super::{figure, renew};

    const PAGE: &str = "Before.\n<!-- bench list a/* --><!-- end -->\nBetween.\n\
                        <!-- bench ratios a/* a/*/x -->\n<!-- end -->\nAfter.\n";

    fn row(workload: &str, ours: f64) -> Row {
        let peers =
            vec![Peer { name: "rival".into(), value: 1200.0, is_wrong: false, footprint: None }];
        let (workload, unit) = (workload.into(), "ns".into());
        Results { workload, unit, ours, peers, ..Results::default() }.compare().unwrap()
    }

    fn renewed(page: &str, rows: &[Row]) -> anyhow::Result<String> {
        renew(page, &["a/1", "a/2", "a/1/x"].map(String::from), rows)
    }

    #[test]
    fn runs_of_some_workloads_add_up_and_leave_the_prose() {
        let first = renewed(PAGE, &[row("a/2", 1.0), row("a/1/x", 2400.0)]).unwrap();
        let second = renewed(&first, &[row("a/1", 600.0)]).unwrap();
        let third = renewed(&second, &[row("a/2", 12.5)]).unwrap();
        let expected = "Before.
<!-- bench list a/* -->

| Workload | Ratio | Ours |  Peer | Unit | Best peer |
|----------|------:|-----:|------:|------|-----------|
| `a/1`    |  2.00 |  600 | 1,200 | ns   | rival     |
| `a/2`    |    96 | 12.5 | 1,200 | ns   | rival     |

<!-- end -->
Between.
<!-- bench ratios a/* a/*/x -->

| Ratio   |    1 |  2 |
|---------|-----:|---:|
| `a/*`   | 2.00 | 96 |
| `a/*/x` | 0.50 |    |

<!-- end -->
After.
";
        assert_eq!(third, expected);
        assert_eq!(renewed(&third, &[]).unwrap(), expected);
    }

    #[test]
    fn a_faulty_marker_is_refused() {
        for (good, bad) in [("a/*/x", "b/*"), ("list", "lost"), ("<!-- end -->", ""), ("bench", "")]
        {
            assert!(renewed(&PAGE.replace(good, bad), &[]).is_err(), "{good} as {bad}");
        }
    }

    #[test]
    fn figures_are_short() {
        let values = [0.001_234, 12.34, 77.0, 1_002_003.0, 5_406.3, 3.21e12, f64::INFINITY];
        let expected = ["0.00123", "12.3", "77", "1,002,003", "5,410", "3.21e12", "not finite"];
        assert_eq!(values.map(figure), expected);
    }
}

//! The tables that the tasks write into the manual, and read back.

use std::collections::HashMap;
use std::fmt;

use anyhow::{Context, Result, ensure};

/// Renews each table of `page` that stands between `<!-- TASK WORDS -->` and `<!-- end -->`. `table`
/// gets those words and the old table.
pub(crate) fn renew_tables(
    page: &str,
    task: &str,
    mut table: impl FnMut(&str, &str) -> Result<Grid>,
) -> Result<String> {
    const END: &str = "<!-- end -->";
    let start = format!("<!-- {task} ");
    let mut parts = page.split(&start);
    let mut text = parts.next().unwrap_or_default().to_owned();
    ensure!(text != page, "the page has no table that starts with `{start}`");
    for part in parts {
        let (words, rest) = part.split_once("-->").context("a table's marker is not closed")?;
        let (old, prose) = rest.split_once(END).with_context(|| format!("{words}has no {END}"))?;
        let grid = table(words, old)?;
        let table = if grid.is_empty() { String::new() } else { grid.to_string() };
        text.extend([&start, words, "-->\n\n", &table, "\n", END, prose]);
    }
    Ok(text)
}

/// A Markdown table whose cells are found by their row's first cell and their column's heading.
/// Rows and columns stand in the order in which they were first named.
#[derive(Debug)]
pub(crate) struct Grid {
    title: String,
    rows: Vec<String>,
    columns: Vec<String>,
    cells: HashMap<(usize, usize), String>,
}

impl Grid {
    /// `title` heads the column of the rows' names.
    pub(crate) fn new(title: &str) -> Self {
        Self { title: title.into(), rows: Vec::new(), columns: Vec::new(), cells: HashMap::new() }
    }

    /// The table among these lines, if there is one.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let lines = text.lines().filter_map(|line| line.strip_prefix('|')?.strip_suffix('|'));
        let mut lines = lines.map(|line| line.split('|').map(str::trim).collect::<Vec<_>>());
        let headings = lines.next()?;
        let mut grid = Self::new(headings[0]);
        for line in lines.skip(1) {
            for (column, cell) in headings.iter().zip(&line).skip(1) {
                grid.set(line[0], column, (*cell).into());
            }
        }
        Some(grid)
    }

    pub(crate) fn title(&self) -> &str {
        &self.title
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.cells().next().is_none()
    }

    /// An empty cell holds its row's and its column's place, but those show only if they have more.
    pub(crate) fn set(&mut self, row: &str, column: &str, cell: String) {
        let place = |names: &mut Vec<String>, name: &str| {
            names.iter().position(|known| known == name).unwrap_or_else(|| {
                names.push(name.into());
                names.len() - 1
            })
        };
        self.cells.insert((place(&mut self.rows, row), place(&mut self.columns, column)), cell);
    }

    /// Each cell that is not empty, after its row and its column.
    pub(crate) fn cells(&self) -> impl Iterator<Item = (&str, &str, &str)> {
        let cells = self.rows.iter().enumerate().flat_map(move |(i, row)| {
            let columns = self.columns.iter().enumerate();
            columns.map(move |(j, column)| (row.as_str(), column.as_str(), self.cell(i, j)))
        });
        cells.filter(|(_, _, cell)| !cell.is_empty())
    }

    fn cell(&self, row: usize, column: usize) -> &str {
        self.cells.get(&(row, column)).map_or("", String::as_str)
    }
}

/// Aligned, so that it reads as well in a terminal. Columns of numbers go to the right.
impl fmt::Display for Grid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_filled = |i, j| !self.cell(i, j).is_empty();
        let rows: Vec<_> = (0..self.rows.len())
            .filter(|&i| (0..self.columns.len()).any(|j| is_filled(i, j)))
            .collect();
        let mut columns = vec![pad(&self.title, rows.iter().map(|&i| &*self.rows[i]))];
        for (j, heading) in self.columns.iter().enumerate() {
            if rows.iter().any(|&i| is_filled(i, j)) {
                columns.push(pad(heading, rows.iter().map(|&i| self.cell(i, j))));
            }
        }
        (0..rows.len() + 2).try_for_each(|line| {
            columns.iter().try_for_each(|column| write!(f, "|{}", column[line]))?;
            writeln!(f, "|")
        })
    }
}

/// A column's lines: its heading, its rule and its cells.
fn pad<'a>(heading: &'a str, mut cells: impl Iterator<Item = &'a str> + Clone) -> Vec<String> {
    let texts: Vec<_> = [heading].into_iter().chain(cells.clone()).collect();
    let width = texts.iter().map(|text| text.chars().count()).max().unwrap_or(0);
    let is_numeric = cells.any(|cell| cell.starts_with(|c: char| c.is_ascii_digit()));
    let line =
        |text| if is_numeric { format!(" {text:>width$} ") } else { format!(" {text:width$} ") };
    let mut lines: Vec<_> = texts.iter().map(line).collect();
    lines.insert(1, "-".repeat(width + 1) + if is_numeric { ":" } else { "-" });
    lines
}

/// Each item once, in the order of its first coming.
pub(crate) fn distinct<T: PartialEq>(items: impl Iterator<Item = T>) -> Vec<T> {
    items.fold(Vec::new(), |mut seen, item| {
        if !seen.contains(&item) {
            seen.push(item);
        }
        seen
    })
}

//! The chains in one file.

use std::collections::HashMap;
use std::fmt::Display;

use super::MAX_CHAINS;
use super::header::{Role, roles};
use super::stan::{Method, Settings};
use crate::cells::check_decimal_mark;
use crate::{Entry, Error, Layout, Options, Records, Result, Source, excerpt, parse_number};

/// What was read from one file.
pub(super) struct DrawsFile {
    pub(super) name: String,
    pub(super) roles: Vec<Role>,
    /// Those that have a draw, in the order in which they first appear.
    pub(super) chains: Vec<Chain>,
    pub(super) max_depth: f64,
    pub(super) model: Option<String>,
    pub(super) method: Method,
    pub(super) notes: Vec<String>,
    pub(super) warnings: Vec<String>,
}

pub(super) struct Chain {
    /// Its cell in the chain column, if there is one.
    pub(super) label: String,
    /// The values of each column whose role is stored.
    pub(super) columns: Vec<Vec<f64>>,
    /// Warm-up included.
    rows: usize,
    last_count: f64,
}

impl DrawsFile {
    pub(super) fn read(source: Source, options: &Options) -> Result<Self> {
        let mut reader = Reader::open(source, options)?;
        while reader.read_entry()? {}
        Ok(reader.finish())
    }
}

/// Whether a cell is a number as spreadsheets can show one, such as `1,234.5`, `(2)` or `2-`.
fn is_formatted_number(cell: &[u8]) -> bool {
    let unsigned = cell.strip_suffix(b"-").unwrap_or(cell);
    let is_formatting = |byte: &u8| b",' ()%".contains(byte) || !byte.is_ascii();
    parse_number(&unsigned.iter().copied().filter(|byte| !is_formatting(byte)).collect::<Vec<_>>())
        .is_some()
}

/// What a column has held so far. One that holds only text, such as a date, is left out.
#[derive(Clone)]
enum Content {
    Nothing,
    Numbers,
    /// With the complaint about its first cell, for if it turns out to hold numbers after all.
    Text(Error),
}

struct Reader {
    records: Records,
    layout: Layout,
    settings: Settings,
    roles: Vec<Role>,
    stored: Vec<usize>,
    chain_column: Option<usize>,
    counter_column: Option<usize>,
    contents: Vec<Content>,
    row: Vec<f64>,
    chains: Vec<Chain>,
    chain_by_label: HashMap<String, usize>,
    /// The chain of the row before, with its label if that was a number.
    current: Option<(usize, f64)>,
    /// What is wrong with the latest row, which only the last of a file is forgiven.
    cut_row: Option<Error>,
    /// The first line whose count is not above that of its chain's row before.
    out_of_order: Option<u64>,
}

impl Reader {
    /// Reads as far as the first row of data.
    fn open(source: Source, options: &Options) -> Result<Self> {
        let (mut records, layout) = Records::open(source, options)?;
        let mut settings = Settings::default();
        while records.next_line() < layout.data_line
            && let Some(entry) = records.advance()?
        {
            if entry == Entry::Comment {
                settings.read(records.text());
            }
        }
        let roles = roles(&layout, settings.is_stan, records.file())?;
        Ok(Self {
            stored: (0..roles.len()).filter(|&column| roles[column].is_stored()).collect(),
            chain_column: roles.iter().position(|role| *role == Role::Chain),
            counter_column: roles.iter().position(|role| *role == Role::Counter),
            contents: vec![Content::Nothing; roles.len()],
            row: vec![f64::NAN; roles.len()],
            chains: Vec::new(),
            chain_by_label: HashMap::new(),
            current: None,
            cut_row: None,
            out_of_order: None,
            records,
            layout,
            settings,
            roles,
        })
    }

    /// Takes in the next row or comment, and says whether there was one.
    fn read_entry(&mut self) -> Result<bool> {
        match self.records.advance()? {
            None => return Ok(false),
            Some(Entry::Comment) if self.chains.is_empty() => {
                self.settings.read(self.records.text());
            }
            Some(Entry::Comment | Entry::EmptyRow | Entry::Ambiguous(_)) => {}
            Some(Entry::Row) => self.read_row()?,
        }
        Ok(true)
    }

    fn read_row(&mut self) -> Result<()> {
        if let Some(not_the_last) = self.cut_row.take() {
            return Err(not_the_last);
        }
        if self.is_header_again() {
            // Stan's files, joined end to end, are still a chain each.
            if self.settings.is_stan {
                self.current = None;
            }
            return Ok(());
        }
        let (cells, columns) = (self.records.cells().len(), self.row.len());
        if cells < columns || self.records.filled() > columns {
            let error =
                self.records.error(format!("{cells} fields, where the table has {columns}"));
            if cells > columns {
                return Err(error);
            }
            self.cut_row = Some(error);
            return Ok(());
        }
        let last = self.records.cell(columns - 1);
        let is_unfinished = matches!(last, [] | [.., b'-' | b'+'] | [.., b'0'..=b'9', b'e' | b'E']);
        if is_unfinished && cells == columns && !self.records.has_line_end() {
            self.cut_row = Some(self.records.error("the last field is unfinished"));
            return Ok(());
        }
        (0..columns).try_for_each(|column| self.read_cell(column))?;
        self.store_row()
    }

    fn is_header_again(&self) -> bool {
        let mut pairs = self.layout.names.iter().zip(self.records.cells());
        self.layout.header_line.is_some() && pairs.all(|(name, cell)| name.as_bytes() == cell)
    }

    fn read_cell(&mut self, column: usize) -> Result<()> {
        let cell = self.records.cell(column);
        let is = |word: &str| cell.eq_ignore_ascii_case(word.as_bytes());
        let truth = || (is("true") || is("false")).then(|| f64::from(is("true")));
        let value = parse_number(cell).or_else(truth);
        self.row[column] = value.unwrap_or(f64::NAN);
        if !self.roles[column].is_stored() || cell.is_empty() || is("NA") {
            return Ok(());
        }
        if value.is_some() {
            let checked = check_decimal_mark(cell, &mut self.layout);
            checked.map_err(|cause| self.cell_error(column, cause))?;
            return self.saw_number(column);
        }
        if is_formatted_number(cell) {
            let advice = "is not a plain number. Save it with a leading minus and no marks between thousands";
            return Err(self.cell_error(column, advice));
        }
        match self.contents[column] {
            Content::Numbers => return Err(self.not_a_number(column)),
            Content::Nothing => {
                self.contents[column] = Content::Text(self.not_a_number(column));
            }
            Content::Text(_) => {}
        }
        Ok(())
    }

    fn saw_number(&mut self, column: usize) -> Result<()> {
        match &self.contents[column] {
            Content::Numbers => {}
            Content::Nothing => self.contents[column] = Content::Numbers,
            Content::Text(complaint) => return Err(complaint.clone()),
        }
        Ok(())
    }

    fn not_a_number(&self, column: usize) -> Error {
        let is_top = self.layout.header_line.is_none() && self.chains.is_empty();
        let advice = if is_top { ". If this line is the header, give --header" } else { "" };
        self.cell_error(column, format!("is not a number{advice}"))
    }

    fn cell_error(&self, column: usize, cause: impl Display) -> Error {
        let cell = excerpt(self.records.cell(column));
        self.records.error(format!("{cell} {cause}")).in_column(column, self.layout.name(column))
    }

    fn store_row(&mut self) -> Result<()> {
        let index = self.chain_of_row()?;
        let (chain, warmup) = (&mut self.chains[index], self.settings.warmup_rows());
        // Stan ends every line, so a run that stops early without doing so was cut within a number.
        let is_early = |promised: usize| chain.rows + 1 < warmup.saturating_add(promised);
        if !self.records.has_line_end() && self.settings.promised_draws().is_some_and(is_early) {
            self.cut_row = Some(self.records.error("the line has no end"));
            return Ok(());
        }
        chain.rows += 1;
        if let Some(count) = self.counter_column.map(|column| self.row[column]) {
            if count <= chain.last_count {
                self.out_of_order.get_or_insert(self.records.line());
            }
            chain.last_count = count;
        }
        if chain.rows > warmup {
            for &column in &self.stored {
                chain.columns[column].push(self.row[column]);
            }
        }
        Ok(())
    }

    fn chain_of_row(&mut self) -> Result<usize> {
        let number = self.chain_column.map_or(0.0, |column| self.row[column]);
        if let Some((index, _)) = self.current.filter(|&(_, before)| before == number) {
            return Ok(index);
        }
        let label = match self.chain_column {
            None => String::new(),
            Some(_) if !number.is_nan() => number.to_string(),
            Some(column) if self.records.cell(column).is_empty() => {
                return Err(self.cell_error(column, "does not say which chain the row is from"));
            }
            Some(column) => String::from_utf8_lossy(self.records.cell(column)).into_owned(),
        };
        let known = self.chain_column.and(self.chain_by_label.get(&label).copied());
        let index = known.unwrap_or(self.chains.len());
        if known.is_none() {
            if index == MAX_CHAINS {
                return Err(self
                    .records
                    .error(format!("more than the limit of {MAX_CHAINS} chains")));
            }
            self.chain_by_label.insert(label.clone(), index);
            let columns = vec![Vec::new(); self.row.len()];
            self.chains.push(Chain { label, columns, rows: 0, last_count: f64::NAN });
        }
        self.current = Some((index, number));
        Ok(index)
    }

    fn finish(mut self) -> DrawsFile {
        let name = self.records.file().to_owned();
        let with_name =
            |messages: Vec<String>| messages.iter().map(|text| format!("{name}: {text}")).collect();
        let (notes, warnings) = (with_name(self.notes()), with_name(self.warnings()));
        for (role, content) in self.roles.iter_mut().zip(&self.contents) {
            let is_filler = self.settings.has_no_density()
                && matches!(role, Role::Parameter(name) if name == "lp__");
            if is_filler || matches!(content, Content::Text(_)) {
                *role = Role::Ignored;
            }
        }
        self.chains.retain(|chain| chain.rows > self.settings.warmup_rows());
        let method = self.settings.method();
        for column in self.chains.iter_mut().flat_map(|chain| &mut chain.columns) {
            // An optimiser may have saved its iterations.
            if method == Method::Optimum {
                column.drain(..column.len().saturating_sub(1));
            }
            column.shrink_to_fit();
        }
        let max_depth = self.settings.max_depth();
        DrawsFile {
            name,
            roles: self.roles,
            chains: self.chains,
            max_depth,
            model: self.settings.model,
            method,
            notes,
            warnings,
        }
    }

    fn notes(&self) -> Vec<String> {
        let mut notes = self.layout.notes.clone();
        let warmup = self.settings.warmup_rows();
        if self.settings.is_variational() {
            notes.push("the first row is the mean, and is left out".to_owned());
        } else if warmup > 0 {
            notes.push(format!("the first {warmup} rows are warm-up, and are left out"));
        }
        let draws = self.chains.last().map_or(0, |chain| chain.rows.saturating_sub(warmup));
        if let Some(promised) = self.settings.promised_draws().filter(|&promised| promised != draws)
        {
            notes.push(format!("it has {draws} draws, where its settings promise {promised}"));
        }
        for (content, role) in self.contents.iter().zip(&self.roles) {
            if let (Content::Text(_), Role::Parameter(name)) = (content, role) {
                notes.push(format!(
                    "the column {} has no numbers, and is left out",
                    excerpt(name.as_bytes())
                ));
            }
        }
        notes
    }

    fn warnings(&self) -> Vec<String> {
        let cut = self.cut_row.as_ref().map(|Error { line, cause, .. }| {
            format!("line {} is cut off, and is left out ({cause})", line.unwrap_or_default())
        });
        let disorder = self.out_of_order.map(|line| {
            format!(
                "the count of the draws does not rise at line {line}. Rows are taken in the order \
                 of the file: sort them, or tell the chains apart with a `chain` column"
            )
        });
        let method = self.settings.method();
        let method = (!method.has_chains()).then(|| {
            let method = method.name();
            format!(
                "Stan's method `{method}` makes no Markov chain, so R-hat and ESS say nothing of it"
            )
        });
        [cut, disorder, method].into_iter().flatten().collect()
    }
}

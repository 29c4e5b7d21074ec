//! The chosen cells of a row, as numbers, times and labels.

use crate::columns::Kind;
use crate::labelled::fields;
use crate::labels::{Labels, parse_flag};
use crate::number::{could_group_thousands, is_missing_word, split_unit};
use crate::time::{Clock, Moment};
use crate::{DecimalMark, Layout, Options, Records, Row, Separator, excerpt, parse_number};

/// Why a cell cannot be read: its place among the chosen ones, and the cause.
pub(crate) type Fault = (usize, String);

/// Reads the chosen cells into a [`Row`].
pub(crate) struct Cells {
    /// For each chosen column, its index in the table and its kind.
    pub(crate) chosen: Vec<(usize, Kind)>,
    /// For each chosen column of times, how to read them.
    clocks: Vec<Option<Times>>,
    pub(crate) origin: Option<Moment>,
    missing_words: Vec<String>,
    missing_numbers: Vec<f64>,
    pub(crate) labels: Labels,
    pub(crate) row: Row,
}

/// A column of times.
struct Times {
    clock: Clock,
    /// The column that has their dates, if they have none of their own.
    dates: Option<usize>,
}

impl Times {
    fn find(layout: &Layout, index: usize, options: &Options) -> Result<Option<Self>, String> {
        let (cells, format) = (layout.first_cells(index), options.time_format.as_deref());
        let is_clock = !layout.is_labelled && cells.first().is_some_and(|cell| cell.contains(':'));
        if let Some(dates) = index.checked_sub(1).filter(|_| is_clock) {
            let join = |(date, time)| format!("{date} {time}");
            let joined: Vec<_> =
                layout.first_cells(dates).into_iter().zip(&cells).map(join).collect();
            // Where the day and the month could be swapped, the clock times still do by themselves.
            if let Ok(Some(clock)) =
                Clock::find(&joined.iter().map(String::as_str).collect::<Vec<_>>(), format)
            {
                return Ok(Some(Self { clock, dates: Some(dates) }));
            }
        }
        Ok(Clock::find(&cells, format)?.map(|clock| Self { clock, dates: None }))
    }
}

impl Cells {
    pub(crate) fn new(
        mut chosen: Vec<(usize, Kind)>,
        layout: &Layout,
        options: &Options,
        origin: Option<Moment>,
    ) -> Result<Self, Fault> {
        let mut clocks = Vec::new();
        for (place, (index, kind)) in chosen.iter_mut().enumerate() {
            let found =
                if *kind == Kind::Number { Times::find(layout, *index, options) } else { Ok(None) };
            clocks.push(found.map_err(|cause| (place, cause))?);
            if clocks[place].is_some() {
                *kind = Kind::Time;
            }
        }
        let words = options.missing.iter().map(|word| word.trim());
        Ok(Self {
            missing_numbers: words.clone().filter_map(|v| parse_number(v.as_bytes())).collect(),
            missing_words: words.map(str::to_owned).collect(),
            labels: Labels::default(),
            row: Row::new(chosen.len()),
            chosen,
            clocks,
            origin,
        })
    }

    /// Stores the current row's cells, and says whether all have a value. One that has none is NaN.
    #[inline]
    pub(crate) fn read(&mut self, records: &Records, layout: &mut Layout) -> Result<bool, Fault> {
        let mut is_whole = true;
        self.row.clear();
        let has_decimal_points = layout.decimal_mark == Some(DecimalMark::Point);
        for place in 0..self.chosen.len() {
            let (index, kind) = self.chosen[place];
            let cell = records.cell(index);
            // Nearly every cell is a plain number, which needs none of the other checks.
            if has_decimal_points
                && matches!(kind, Kind::Number | Kind::Flag)
                && let Ok(value) = fast_float2::parse::<f64, _>(cell)
                && value.is_finite()
                && !self.missing_numbers.contains(&value)
            {
                self.row.set_number(place, value, cell);
                continue;
            }
            match self.read_cell(place, records, layout) {
                Ok(true) => {}
                Ok(false) => {
                    is_whole = false;
                    self.row.set_missing(place);
                }
                Err(cause) => return Err((place, format!("{} {cause}", excerpt(cell)))),
            }
        }
        Ok(is_whole)
    }

    /// Stores a cell in the row and says whether it has a value, or says what is wrong with it.
    fn read_cell(
        &mut self,
        place: usize,
        records: &Records,
        layout: &mut Layout,
    ) -> Result<bool, String> {
        let (index, kind) = self.chosen[place];
        let mut cell = records.cell(index);
        if kind == Kind::Text
            && let Some(label) = self.labels.known(cell)
        {
            self.row.set_label(place, label);
            return Ok(true);
        }
        let is_named_missing =
            self.missing_words.iter().any(|word| word.as_bytes().eq_ignore_ascii_case(cell));
        let unit = layout.unit(index).filter(|_| kind != Kind::Text && kind != Kind::Time);
        if let Some(unit) = unit
            && let Some((digits, _)) = split_unit(cell).filter(|(_, own)| own == unit)
        {
            cell = digits;
        }
        let value = parse_number(cell);
        if cell.is_empty()
            || is_named_missing
            || value.is_some_and(|value| value.is_nan() || self.missing_numbers.contains(&value))
            || (value.is_none() && kind != Kind::Text && is_missing_word(cell))
        {
            return Ok(false);
        }
        if kind == Kind::Text {
            let text = str::from_utf8(cell).map_err(|_| format!("is not UTF-8. {ENCODING}"))?;
            self.row.set_label(place, &self.labels.read(text, records.line()));
            return Ok(true);
        }
        if let Some(Times { clock, dates }) = &mut self.clocks[place] {
            let joined = dates.map(|dates| [records.cell(dates), cell].join(&b' '));
            let seconds = clock.seconds(joined.as_deref().unwrap_or(cell), &mut self.origin)?;
            self.row.set_number(place, seconds, &[]);
            return Ok(true);
        }
        let value = value.or_else(|| parse_flag(cell).filter(|_| kind == Kind::Flag));
        let Some(value) = value.filter(|value| value.is_finite()) else {
            // Firmware prints words too, as in `temp: sensor ready`.
            if layout.is_labelled && value.is_none() && cell[0].is_ascii_alphabetic() {
                return Ok(false);
            }
            return Err(why_not_a_number(cell, unit));
        };
        check_decimal_mark(cell, layout)?;
        self.row.set_number(place, value, cell);
        Ok(true)
    }
}

/// The way out for text that is not UTF-8.
pub(crate) const ENCODING: &str = "Name the log's encoding, as in --encoding windows-1252";

/// The way out for a word in a column of numbers, if the column has numbers too.
pub(crate) const MISSING: &str = ". If it stands for a missing value, name it with --missing";

fn why_not_a_number(cell: &[u8], unit: Option<&str>) -> String {
    let is_in = |set: &[u8]| cell.iter().all(|byte| byte.is_ascii_digit() || set.contains(byte));
    let marks = cell.iter().filter(|byte| b"/-:".contains(byte)).count();
    let has_year =
        cell.contains(&b' ') && cell.windows(4).any(|it| it.iter().all(u8::is_ascii_digit));
    if parse_number(cell).is_some() {
        format!("is not finite{MISSING}")
    } else if let Some(unit) = unit.filter(|_| split_unit(cell).is_some()) {
        format!("is not in {unit}, as its column is. Save the column in one unit")
    } else if cell.len() > 4 && is_in(b"+-.,' \xc2\xa0") && !cell[1..].contains(&b'-') {
        "is not a number. Save the log without marks between thousands".to_owned()
    } else if let Some(field) =
        fields(cell).iter().find(|it| marks < 2 && parse_number(it.value.as_bytes()).is_some())
    {
        format!(
            "is not a number, but a field. Choose it by its name, {}",
            excerpt(field.label.as_bytes())
        )
    } else if cell.iter().any(u8::is_ascii_digit)
        && (has_year || marks > 1 || (marks == 1 && is_in(b":.")))
    {
        "is not a number, nor a time in a known form. If its column holds times, describe them, as \
         in --time-format '%d/%m/%y %H:%M'"
            .to_owned()
    } else {
        format!("is not a number{MISSING}")
    }
}

/// Holds a log to one decimal mark, so that a mark between thousands is never taken for it.
pub(crate) fn check_decimal_mark(cell: &[u8], layout: &mut Layout) -> Result<(), String> {
    let Some(mark) = DecimalMark::of(cell) else { return Ok(()) };
    match layout.decimal_mark {
        Some(usual) if usual == mark => {}
        Some(usual) => {
            return Err(format!(
                "has a {}, but the log's decimal mark is a {}. Save the log with one decimal mark \
                 and no marks between thousands. If every chosen column has a decimal {0}, give \
                 --decimal {0}",
                mark.name(),
                usual.name()
            ));
        }
        // Logs take to semicolons in order to have decimal commas.
        None if mark == DecimalMark::Comma
            && layout.separator != Separator::Semicolon
            && could_group_thousands(cell) =>
        {
            return Err("has either a decimal comma or a comma between thousands. Give --decimal \
                        comma, or save the log without marks between thousands"
                .to_owned());
        }
        None => {
            if mark == DecimalMark::Comma && could_group_thousands(cell) {
                layout.notes.push(format!("the comma in {} is taken as decimal", excerpt(cell)));
            }
            layout.decimal_mark = Some(mark);
        }
    }
    Ok(())
}

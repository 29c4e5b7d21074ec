//! Telling labelled lines from a table.

use std::collections::BTreeSet;

use super::Layout;
use super::sample::{Sample, is_number};
use crate::columns::list;
use crate::labelled::{Field, fields};
use crate::lines::Lines;
use crate::number::{proven_mark, split_unit};
use crate::{Column, Error, Options, Records, Result, Separator, excerpt};

/// Fewer lines than this, amid many others, are notes such as `gain: 3` above a table.
const FEWEST_LINES: usize = 3;

/// The layout of the first lines, `text`, if they are labelled. Its columns are those `wanted`.
pub(super) fn layout(
    lines: &Lines,
    text: &[u8],
    wanted: &[Column],
    options: &Options,
) -> Result<Option<Layout>> {
    let all = text.split(|byte| b"\r\n".contains(byte)).filter(|line| !line.is_empty());
    let all: Vec<Vec<Field>> = all.map(fields).collect();
    let has =
        |line: &[Field], column: &Column| line.iter().any(|it| column.labels(&it.label).is_some());
    let is_reading = |it: &Field| is_number(&it.value) || split_unit(it.value.as_bytes()).is_some();
    let with_wanted =
        all.iter().filter(|line| wanted.iter().any(|column| has(line, column))).count();
    let with_readings = all.iter().filter(|line| line.iter().any(is_reading)).count();
    if with_wanted < FEWEST_LINES && 2 * with_wanted.max(with_readings) < all.len().max(1) {
        return Ok(None);
    }
    if let Some(absent) = wanted.iter().find(|column| !all.iter().any(|line| has(line, column))) {
        let labels = all.iter().flatten().filter(|field| is_reading(field));
        let labels: BTreeSet<&str> = labels.map(|field| field.label.as_str()).collect();
        let cause = format!(
            "no line has a field {}. The fields are {}",
            excerpt(absent.name().as_bytes()),
            list(labels.into_iter().map(|label| excerpt(label.as_bytes())))
        );
        return Err(Error::new(lines.name(), cause));
    }
    let sample = Sample::new(Records::labelled(lines.preview(text), wanted), &options.missing);
    let mut cells = sample.rows.iter().flat_map(|row| &row.cells);
    let decimal_mark =
        options.decimal_mark.or_else(|| cells.find_map(|it| proven_mark(it.as_bytes())));
    Ok(Some(Layout {
        separator: Separator::Space,
        is_labelled: true,
        decimal_mark,
        names: wanted.iter().map(|column| column.name().to_owned()).collect(),
        header_line: None,
        data_line: 0,
        columns: wanted.len(),
        fewest_cells: 0,
        width: wanted.len(),
        may_have_totals: false,
        first_rows: sample.cells_from(0, &options.missing),
        units: sample.units,
        notes: wanted.iter().filter_map(|column| note_on_labels(column, &all)).collect(),
    }))
}

/// Tells if a name is found after different words, which may be a prefix or part of another name.
fn note_on_labels(column: &Column, lines: &[Vec<Field>]) -> Option<String> {
    let best = lines.iter().filter_map(|line| {
        line.iter().filter_map(|it| Some((column.labels(&it.label)?, it.label.as_str()))).min()
    });
    let labels: BTreeSet<&str> = best.map(|(_, label)| label).collect();
    let all = list(labels.iter().map(|label| excerpt(label.as_bytes())));
    (labels.len() > 1)
        .then(|| format!("{all} are read as one column. To choose one, give it in full"))
}

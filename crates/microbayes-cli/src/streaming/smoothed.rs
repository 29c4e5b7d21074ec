//! The file of `--smooth`: each row's states, given the whole log.

use anyhow::Result;
use microbayes_host::state_space::Smoothed;

use super::predictions::as_text;
use crate::output::OutputFile;

/// Writes `row`, and then each state and its sd.
pub(super) fn save(file: OutputFile, Smoothed { names, rows, values }: &Smoothed) -> Result<()> {
    let mut writer = csv::WriterBuilder::new().buffer_capacity(1 << 16).from_writer(file);
    let columns = names
        .iter()
        .map(|name| as_text(name))
        .flat_map(|name| [name.to_string(), format!("{name}_sd")]);
    writer.write_record(["row".to_owned()].into_iter().chain(columns))?;
    for (row, values) in rows.iter().zip(values.chunks(2 * names.len())) {
        writer.serialize((row, values))?;
    }
    writer.into_inner().map_err(csv::IntoInnerError::into_error)?.commit()
}

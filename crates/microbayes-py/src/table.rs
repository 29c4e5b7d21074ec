//! A copy of the user's columns, as the host library's input.

use std::cell::OnceCell;
use std::sync::Arc;

use anyhow::Result;
use microbayes_host::input::{Array, Arrays, Column, Input, Row, Rows};
use microbayes_io::Options;
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use crate::values::Numbers;
use crate::worker::Interrupt;

#[derive(FromPyObject)]
enum Given<'py> {
    Numbers(PyReadonlyArray1<'py, f64>),
    Labels(Vec<String>),
}

#[derive(Clone, IntoPyObject)]
enum Values {
    Numbers(Numbers),
    Labels(Vec<String>),
}

/// Named columns, with the codes that have been made NaN, and the origin of any times.
#[derive(Clone)]
#[pyclass(frozen, from_py_object, module = "microbayes._native")]
pub(crate) struct Table {
    columns: Arc<[(String, Values)]>,
    reader: Options,
}

#[pymethods]
impl Table {
    #[new]
    fn new(columns: Vec<(String, Given)>, missing: Vec<String>, origin: Option<String>) -> Self {
        let copy = |(name, given)| match given {
            Given::Numbers(array) => (name, Values::Numbers(Numbers(array.as_array().to_vec()))),
            Given::Labels(labels) => (name, Values::Labels(labels)),
        };
        let reader = Options { missing, time_origin: origin, ..Options::default() };
        Self { columns: columns.into_iter().map(copy).collect(), reader }
    }

    fn __getnewargs__(&self) -> (Vec<(String, Values)>, Vec<String>, Option<String>) {
        (self.columns.to_vec(), self.reader.missing.clone(), self.reader.time_origin.clone())
    }
}

impl Table {
    pub(crate) fn rows(&self) -> usize {
        self.columns.first().map_or(0, |(_, values)| match values {
            Values::Numbers(numbers) => numbers.0.len(),
            Values::Labels(labels) => labels.len(),
        })
    }

    /// Gives `work` the table as an input that checks for an interrupt at each row and iteration.
    pub(crate) fn read<V>(&self, interrupt: &Interrupt, work: impl FnOnce(&dyn Input) -> V) -> V {
        let arrays = self.columns.iter().map(|(name, values)| match values {
            Values::Numbers(numbers) => (name.as_str(), Array::Numbers(&numbers.0)),
            Values::Labels(labels) => (name.as_str(), Array::Labels(labels)),
        });
        work(&TableInput {
            arrays: Arrays(arrays.collect()),
            reader: &self.reader,
            inherited: OnceCell::new(),
            check: &|| interrupt.check(),
        })
    }
}

struct TableInput<'a> {
    arrays: Arrays<'a>,
    reader: &'a Options,
    inherited: OnceCell<Options>,
    check: &'a (dyn Fn() + Sync),
}

impl Input for TableInput<'_> {
    fn open(&self, columns: &[Column], again: bool) -> Result<Box<dyn Rows + '_>> {
        Ok(Box::new(TableRows { rows: self.arrays.open(columns, again)?, input: self }))
    }

    fn has_missing_codes(&self) -> bool {
        !self.reader.missing.is_empty()
    }

    fn inherit(&self, earlier: Options) {
        self.inherited.get_or_init(|| earlier);
    }

    fn progress(&self) -> &(dyn Fn() + Sync) {
        self.check
    }
}

struct TableRows<'a> {
    rows: Box<dyn Rows + 'a>,
    input: &'a TableInput<'a>,
}

impl Rows for TableRows<'_> {
    fn read(&mut self, row: &mut Row) -> Result<bool> {
        (self.input.check)();
        self.rows.read(row)
    }

    fn read_inputs(&mut self, row: &mut Row) -> Result<bool> {
        (self.input.check)();
        self.rows.read_inputs(row)
    }

    fn options(&self) -> Option<Options> {
        Some(self.input.reader.clone().or(self.input.inherited.get().cloned().unwrap_or_default()))
    }

    fn source(&self) -> &str {
        self.rows.source()
    }

    fn name(&self, column: usize) -> String {
        self.rows.name(column)
    }

    fn position(&self, column: usize) -> usize {
        self.rows.position(column)
    }

    fn skipped(&self) -> u64 {
        self.rows.skipped()
    }
}

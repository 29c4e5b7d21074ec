//! What a model is given to start its estimator with.

use anyhow::Result;

use crate::input::{Column, Input, Table};
use crate::notes::History;
use crate::{Learner, Message, Options, Precision, Start};

/// The settings of one kind of streaming estimator.
pub trait Model {
    /// Opens the input on the model's columns, and makes the estimator.
    ///
    /// # Errors
    /// If the settings contradict each other, the input or the snapshot.
    fn start<'a>(&self, setup: &mut Setup<'a, '_>) -> Result<Started<'a>>;

    /// Whether it can run in [`Precision::Int`].
    fn has_integer_form(&self) -> bool {
        false
    }
}

/// A run that has yet to start.
pub struct Setup<'a, 'm> {
    pub(crate) options: &'a Options,
    pub(crate) input: &'a dyn Input,
    pub(crate) precision: Precision,
    pub(crate) history: History,
    pub(crate) messages: &'m mut Vec<Message>,
}

/// A run that is ready for its first row.
pub struct Started<'a> {
    pub(crate) table: Table<'a>,
    pub(crate) learner: Box<dyn Learner>,
    /// The same estimator in `f64`, beside one in `f32`.
    pub(crate) reference: Option<Box<dyn Learner>>,
}

/// An estimator, and its reference if it has one.
type Learners = (Box<dyn Learner>, Option<Box<dyn Learner>>);

impl<'a> Setup<'a, '_> {
    /// Opens the input on these columns. With `again`, it will be opened once more.
    pub(crate) fn open(&self, columns: &[Column], again: bool) -> Result<Table<'a>> {
        let mut table = Table::new(self.input.open(columns, again)?, columns.len());
        table.keeps_gaps = self.options.shows_gaps && columns.len() > 1;
        table.limits.clone_from(&self.history.limits);
        self.options.valid.iter().try_for_each(|range| table.limit(range))?;
        Ok(table)
    }

    /// Has `make` make the estimator, and its reference if it needs one. A resumed run has none,
    /// since the reference is not saved.
    pub(crate) fn learners(
        &mut self,
        mut make: impl FnMut(Precision, &mut Vec<Message>) -> Result<Box<dyn Learner>>,
    ) -> Result<Learners> {
        let learner = make(self.precision, self.messages)?;
        let is_resumed = matches!(self.options.start, Start::Resume(_));
        let is_compared = self.precision == Precision::F32 && !is_resumed;
        // Its messages would only repeat those of the first.
        let reference = is_compared.then(|| make(Precision::F64, &mut Vec::new())).transpose()?;
        Ok((learner, reference))
    }
}

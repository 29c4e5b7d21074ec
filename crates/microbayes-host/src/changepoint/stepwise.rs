//! A change point detector as [`Stepwise`]. Its rows are the readings that it has taken.

use anyhow::{Result, bail, ensure};
use microbayes::Forgetting;
use microbayes::changepoint::Signal;
use microbayes::regression::DynamicConfig;
use microbayes::snapshot::Model as Id;

use super::learner::{ChangeDetector, Notes, load};
use super::{Fed, GLITCH_EVERY, Inherited, MAX_HYPOTHESES, MAX_REGRESSIONS, Options, model_in};
use crate::conjugate::{self, with_family};
use crate::form::Form;
use crate::input::Row;
use crate::options::with_float;
use crate::regression::Design;
use crate::snapshot_file::bytes_of;
use crate::stepwise::{Stepwise, UNWEIGHTED};
use crate::{Forecast, Learner, Precision, SnapshotFile, Step};

impl Options {
    /// The snapshot of a detector that has seen no reading. Its segments have the prior, the float,
    /// the forgetting and the form of the model in `segment`, or else are signals in `precision`.
    ///
    /// # Errors
    /// If a setting is impossible, or the model cannot be a segment.
    pub fn unstarted(
        &self,
        segment: Option<&SnapshotFile>,
        precision: Precision,
    ) -> Result<Vec<u8>> {
        const K: usize = MAX_HYPOTHESES;
        let new = Inherited::NOTHING;
        let Some(file) = segment else {
            return with_float!(precision, T => {
                bytes_of(&self.detector::<_, K>(Signal::<T>::new(), new, Forgetting::None, false)?)
            });
        };
        let (model, is_robust) = (file.layout().model, file.is_robust());
        with_float!(file.precision(), T => if model == Id::REGRESSION {
            let config = *Form::<DynamicConfig<T>>::open(file)?.config();
            let new = Inherited { glitch_every: is_robust.then_some(GLITCH_EVERY), ..new };
            bytes_of(&self.detector::<_, MAX_REGRESSIONS>(config, new, Forgetting::None, is_robust)?)
        } else {
            let is_robust = is_robust && [Id::POISSON, Id::BERNOULLI].contains(&model);
            with_family!(model, F => {
                let model = conjugate::load::<F>(file)?;
                bytes_of(&self.detector::<F, K>(*model.prior(), new, model.forgetting(), is_robust)?)
            })
        })
    }
}

pub(crate) fn open(file: &SnapshotFile, names: &[String]) -> Result<Box<dyn Stepwise>> {
    fn open_as<S, const K: usize>(
        file: &SnapshotFile,
        mut notes: Notes,
    ) -> Result<Box<dyn Stepwise>>
    where
        S: Fed,
        ChangeDetector<S, K>: Send,
    {
        let detector = load::<S, K>(file)?;
        notes.rows = detector.count();
        Ok(Box::new(ChangeDetector::new(detector, notes)))
    }
    let (model, saved): (_, Notes) = (model_in(file)?, file.notes()?.unwrap_or_default());
    let mut notes = Notes::default();
    if model == Id::REGRESSION {
        notes.design = Some(Design::as_given(saved.design.as_ref(), names, file.layout().size)?);
    } else if !names.is_empty() {
        bail!("a detector over {model} has no features to name");
    }
    with_float!(file.precision(), T => match model {
        Id::SIGNAL => open_as::<Signal<T>, MAX_HYPOTHESES>(file, notes),
        Id::REGRESSION => open_as::<DynamicConfig<T>, MAX_REGRESSIONS>(file, notes),
        _ => with_family!(model, F => open_as::<F, MAX_HYPOTHESES>(file, notes)),
    })
}

impl<S: Fed, const K: usize> Stepwise for ChangeDetector<S, K>
where
    Self: Send,
{
    fn take(&mut self, row: &Row, weight: Option<f64>) -> Result<Step> {
        ensure!(weight.is_none(), UNWEIGHTED);
        self.observe(&Row { index: self.detector.count(), ..row.clone() })
    }

    fn expect(&self, row: &Row) -> Option<Forecast> {
        self.forecast(row)
    }

    fn restart(&mut self) -> Result<()> {
        self.detector.reset();
        let design = std::mem::take(&mut self.notes).design;
        self.notes.design = design;
        Ok(())
    }

    fn figures(&self) -> Vec<(&'static str, f64)> {
        self.indicators()
    }
}

//! Linear regression on features that are made from columns.

mod features;
mod learner;
mod segment;
mod settings;
pub(crate) mod stepwise;
pub(crate) mod sums;
mod tune;
mod weak_prior;

use anyhow::{Context, Result, ensure};
use microbayes::regression::{DynamicConfig, Noise};
use microbayes::{Forgetting, Real};

pub(crate) use self::features::Features;
use self::learner::{Notes, Regressor, load, posterior_as_prior};
pub(crate) use self::segment::Design;
use self::settings::{Settings, converted, forgetting_in};
use self::weak_prior::Scales;
use crate::form::Form;
use crate::input::Table;
use crate::options::with_float;
use crate::{Estimator, Learner, Literal, Model, Setup, SnapshotFile, Start, Started};

/// A regression. What is left open comes from the snapshot, if the run starts from one.
///
/// The features are, in order: 1 for the intercept; each column of `x` with its powers; and the
/// sine and cosine of each harmonic.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The column to predict.
    pub y: Option<String>,
    /// The columns to predict it from.
    pub x: Vec<String>,
    /// The highest power of each column; 1 by default.
    pub degree: Option<u8>,
    /// The length of a cycle in the first column of `x`.
    pub period: Option<Literal>,
    /// How many harmonics the cycle has; 1 by default.
    pub harmonics: Option<u8>,
    /// Leave out the constant feature.
    pub no_intercept: bool,
    /// Give every coefficient the prior 0 ± this.
    pub prior_sd: Option<Literal>,
    /// Take the noise's sd as known.
    pub noise_sd: Option<Literal>,
    /// The sd of each feature's own noise, in order and without the intercept. It needs forgetting.
    pub feature_noise: Vec<Literal>,
    /// Refuse a reading this many predictive sds from its forecast. The robust form's own is 6.
    pub gate: Option<Literal>,
    /// Choose the prior, the noise and the degree, up to `degree`, by the evidence.
    pub tune: bool,
    /// Tune a prior sd for each feature (automatic relevance determination).
    pub ard: bool,
}

impl Model for Options {
    fn has_integer_form(&self) -> bool {
        true
    }

    fn start<'a>(&self, setup: &mut Setup<'a, '_>) -> Result<Started<'a>> {
        if setup.precision == crate::Precision::Int {
            return sums::start(self, setup);
        }
        let shared = setup.options;
        let notes = match &shared.start {
            Start::Fresh => Notes::default(),
            Start::Resume(file) => Notes { tuned: None, ..Notes::of(file)? },
            Start::Prior(file) => Notes { features: Notes::of(file)?.features, ..Notes::default() },
        };
        if self.degree.is_some() || self.tune {
            setup.history.chosen.insert("degree".to_owned());
        }
        let mut features = Features::new(self, notes.features.as_ref())?;
        let tuned = self.tune.then(|| tune::tune(setup, &mut features, self.ard));
        let (tuned, optimum) = tuned.transpose()?.unzip();
        let mut table = setup.open(&features.columns(), false)?;
        features.name_after(&table)?;
        if let Some(file) = shared.start.file() {
            let (name, theirs, ours) = (file.name(), file.layout().size, features.len());
            ensure!(
                usize::from(theirs) == ours,
                "{name} has {theirs} features, and the flags give {ours}"
            );
            if let Some(theirs) = &notes.features {
                features.check_continues(theirs, name, setup.messages)?;
            }
        }
        let notes = Notes { features: Some(features.clone()), tuned: optimum, ..notes };

        let mut settings = match (&shared.start, tuned) {
            (Start::Resume(file), _) => {
                let learner =
                    with_float!(setup.precision, T => self.resumed::<T>(shared, file, notes))?;
                return Ok(Started { table, learner, reference: None });
            }
            (Start::Prior(file), _) => {
                with_float!(setup.precision, T => self.prior_after::<T>(file))?
            }
            (Start::Fresh, Some(tuned)) => tuned,
            (Start::Fresh, None) => {
                with_float!(setup.precision, T => self.prior::<T>(setup, &features, &mut table))?
            }
        };
        settings.forgetting =
            with_float!(setup.precision, T => forgetting_in(shared.forgetting::<T>()));
        if settings.forgetting == Forgetting::None {
            ensure!(self.feature_noise.is_empty(), "--feature-noise goes with --forget");
            settings.feature_noise.clear();
        } else if !self.feature_noise.is_empty() {
            let stated = with_float!(setup.precision, T => {
                self.feature_noise::<T>(&features).map(|sds| converted(&sds))
            });
            settings.feature_noise = stated?;
        }
        let (learner, reference) = setup.learners(|precision, _| {
            let learner = with_float!(precision, T => {
                self.fresh::<T>(&settings, shared.exact, notes.clone())
            });
            learner.with_context(|| format!("the prior, in {precision}"))
        })?;
        Ok(Started { table, learner, reference })
    }
}

impl Options {
    fn known_noise<T: Real>(&self) -> Option<Noise<f64>> {
        self.noise_sd.map(|sd| Noise::known(sd.get::<T>().to_f64()))
    }

    fn feature_noise<T: Real>(&self, features: &Features) -> Result<Vec<T>> {
        let names = &features.names()[features.intercept.into()..];
        ensure!(
            self.feature_noise.len() == names.len(),
            "--feature-noise takes an sd for each of {names:?}"
        );
        let of_intercept = features.intercept.then_some(T::ZERO);
        Ok(of_intercept.into_iter().chain(self.feature_noise.iter().map(|sd| sd.get())).collect())
    }

    /// The prior that is asked for, which may take reading the first rows of the log.
    fn prior<T: Real>(
        &self,
        setup: &mut Setup,
        features: &Features,
        table: &mut Table,
    ) -> Result<Settings> {
        let (known, forgetting) = (self.known_noise::<T>(), setup.options.forgetting::<T>());
        let prior_sd = self.prior_sd.map(|sd| sd.get::<T>().to_f64());
        let isotropic = |sd, noise| Settings::isotropic(features.len(), sd, noise);
        match (prior_sd, known) {
            (Some(sd), Some(noise)) => return Ok(isotropic(sd, noise)),
            (None, _) if forgetting == Forgetting::None => {
                return Ok(isotropic(f64::INFINITY, known.unwrap_or(Noise::Unknown)));
            }
            _ => {}
        }
        let rows = weak_prior::first_rows(table, setup.messages)?;
        let scales = Scales::new(features, &rows, T::EPSILON.to_f64(), setup.messages);
        Ok(match (prior_sd, known) {
            (Some(sd), _) => isotropic(sd, scales.noise()),
            (None, Some(noise)) => scales.wide_prior(noise),
            (None, None) => scales.realistic_prior(forgetting.rate()?.to_f64().recip()),
        })
    }

    /// The posterior in a snapshot of either precision, as a prior.
    fn prior_after<T: Real>(&self, file: &SnapshotFile) -> Result<Settings> {
        let settings =
            with_float!(file.precision(), Own => posterior_as_prior(&load::<Own>(file)?.settled()));
        let settings = settings.with_context(|| format!("{} cannot be a prior", file.name()))?;
        Ok(Settings { noise: self.known_noise::<T>().unwrap_or(settings.noise), ..settings })
    }

    fn fresh<T: Real>(
        &self,
        settings: &Settings,
        is_exact: bool,
        mut notes: Notes,
    ) -> Result<Box<dyn Learner>> {
        let form =
            Form::new(settings.estimator::<T>()?.config(), is_exact, self.gate.map(Literal::get))?;
        notes.gate = self.gate.filter(|_| is_exact);
        Regressor::boxed(form, notes)
    }

    /// The estimator in a snapshot. The options may repeat its settings, but not change them.
    fn resumed<T: Real>(
        &self,
        shared: &crate::Options,
        file: &SnapshotFile,
        mut notes: Notes,
    ) -> Result<Box<dyn Learner>> {
        let form = Form::<DynamicConfig<T>>::resume(file, shared.exact)?;
        let (config, sds) = (form.config().view(), self.gate.map(Literal::get));
        match &form {
            Form::Exact(_) => notes.gate = self.gate.or(notes.gate),
            Form::Robust(robust) => file.agree("--gate", sds.map(Some), &robust.config().sds)?,
        }
        let is_isotropic = |sd: T| {
            config.sd.iter().all(|&own| own == sd)
                && config.mean.iter().chain(config.coupling).all(|&entry| entry == T::ZERO)
        };
        let same_rate = shared.forgetting::<T>().rate() == config.forgetting.rate();
        let stated = notes.features.as_ref().filter(|_| !self.feature_noise.is_empty());
        let stated = stated.map(|features| self.feature_noise::<T>(features)).transpose()?;
        for (flag, agrees) in [
            ("--forget", shared.forget.is_none() || same_rate),
            ("--noise-sd", self.noise_sd.is_none_or(|sd| config.noise == Noise::known(sd.get()))),
            ("--feature-noise", stated.is_none_or(|sds| sds == config.feature_noise)),
            ("--prior-sd", self.prior_sd.is_none_or(|sd| is_isotropic(sd.get()))),
        ] {
            ensure!(
                agrees,
                "{} was saved under another {flag}. Leave the flag out to carry on as before, or \
                 start anew from the snapshot with --prior",
                file.name()
            );
        }
        Regressor::boxed(form, notes)
    }
}

pub(crate) fn open(file: &SnapshotFile) -> Result<Box<dyn Estimator>> {
    let notes = Notes::of(file)?;
    with_float!(file.precision(), T => Ok(Regressor::boxed(load::<T>(file)?, notes)?))
}

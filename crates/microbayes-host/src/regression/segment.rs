//! A regression as the segment of a change point detector.

use anyhow::{Context, Result};
use microbayes::Real;
use microbayes::changepoint::Detector;
use microbayes::estimator::Estimator;
use microbayes::regression::{DynamicConfig, Noise};
use serde::{Deserialize, Serialize};

use super::features::Features;
use super::settings::{Settings, forgetting_in, rust_constants};
use super::weak_prior::{self, Scales};
use crate::changepoint::{Fed, Notes, Shown, Taken, current};
use crate::input::{Row, Table};
use crate::{Estimate, Forecast, Innovation, Literal, Precision, Setup, Start};

/// The fewest whole readings of a guess at the noise that give a segment's first forecast a variance.
const GUESS_WORTH: f64 = 3.0;

/// A reading's column, and those that it is linear in.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Design(Features);

/// The prior of a new segment, in either float.
pub(crate) struct SegmentPrior(Settings);

impl Design {
    /// Opens the input on the columns that are asked for, or else on those of an `earlier` run.
    pub(crate) fn open<'a>(
        setup: &mut Setup<'a, '_>,
        y: Option<&String>,
        x: &[String],
        earlier: Option<&Self>,
    ) -> Result<(Self, Table<'a>)> {
        let options = super::Options { y: y.cloned(), x: x.to_vec(), ..super::Options::default() };
        let mut features = Features::new(&options, earlier.map(|earlier| &earlier.0))?;
        let table = setup.open(&features.columns(), false)?;
        features.name_after(&table)?;
        if let Start::Resume(file) | Start::Prior(file) = &setup.options.start {
            let is_same_size = features.is_sound_for(file.layout().size.into());
            anyhow::ensure!(is_same_size, "{} has another number of features", file.name());
            if let Some(earlier) = earlier {
                features.check_continues(&earlier.0, file.name(), setup.messages)?;
            }
        }
        Ok((Self(features), table))
    }

    /// As [`Features::as_given`].
    pub(crate) fn as_given(saved: Option<&Self>, names: &[String], count: u16) -> Result<Self> {
        Features::as_given(saved.map(|saved| &saved.0), names, count.into()).map(Self)
    }

    /// A wide prior, from the scales of the first rows.
    pub(crate) fn prior<T: Real>(
        &self,
        setup: &mut Setup,
        table: &mut Table,
        noise_sd: Option<Literal>,
    ) -> Result<SegmentPrior> {
        let rows = weak_prior::first_rows(table, setup.messages)?;
        let scales = Scales::new(&self.0, &rows, T::EPSILON.to_f64(), setup.messages);
        let noise = match (noise_sd, scales.noise()) {
            (Some(sd), _) => Noise::known(sd.get::<T>().to_f64()),
            (None, Noise::Learned { sd, .. }) => Noise::learned(sd, GUESS_WORTH),
            (None, other) => other,
        };
        let forgetting = forgetting_in(setup.options.forgetting::<T>());
        Ok(SegmentPrior(Settings { forgetting, ..scales.wide_prior(noise) }))
    }

    pub(crate) fn is_sound_for(&self, features: u16) -> bool {
        self.0.is_sound_for(features.into())
    }

    pub(crate) fn reading_name(&self) -> String {
        self.0.reading_name().to_owned()
    }

    pub(crate) fn names(&self) -> Vec<String> {
        self.0.names()
    }
}

impl SegmentPrior {
    pub(crate) fn config<T: Real>(&self) -> Result<DynamicConfig<T>> {
        Ok(*self.0.estimator::<T>()?.config())
    }
}

fn features<T: Real>(notes: &Notes, row: &Row) -> Result<Vec<T>> {
    let Design(design) = notes.design.as_ref().context("the snapshot names no columns")?;
    let mut features = vec![T::ZERO; design.len()];
    design.fill(row, &mut features)?;
    Ok(features)
}

impl<T: Real> Shown for DynamicConfig<T> {
    fn estimates<const K: usize>(detector: &Detector<Self, K>, notes: &Notes) -> Vec<Estimate> {
        let (config, state) = (detector.prior(), current(detector));
        let numbers = || (0..config.view().features()).map(|index| format!("x{index}")).collect();
        let names: Vec<String> = notes.design.as_ref().map_or_else(numbers, Design::names);
        let estimate = |(index, name)| {
            let marginal = config.posterior(&state).and_then(|known| known.coefficient(index));
            Estimate { name, ..marginal.map(|it| Estimate::of_student(&it)).unwrap_or_default() }
        };
        names.into_iter().enumerate().map(estimate).collect()
    }

    fn rust_prior(&self) -> String {
        let view = self.view();
        let (float, size) = (Precision::of::<T>(), view.features());
        let forgets = view.forgetting != microbayes::Forgetting::None;
        let forgetting = if forgets { "FORGETTING" } else { "Forgetting::None" };
        format!(
            "{}const PRIOR: Config<{float}, {size}> = \
             Config {{ prior: COEFFICIENTS, forgetting: {forgetting} }};\n",
            rust_constants(view).replacen("PRIOR", "COEFFICIENTS", 1)
        )
    }

    fn noise(&self) -> crate::Noise {
        match self.view().noise {
            Noise::Known { .. } => crate::Noise::Known,
            _ => crate::Noise::Learned,
        }
    }
}

impl<T: Real> Fed for DynamicConfig<T> {
    fn take<const K: usize>(
        detector: &mut Detector<Self, K>,
        notes: &Notes,
        row: &Row,
    ) -> Result<Taken<T>> {
        let (features, reading) = (features(notes, row)?, row.number::<T>(0));
        let best = detector.best().ok();
        let predictive =
            best.and_then(|it| detector.prior().predictive(it.state(), &features).ok());
        let innovation =
            predictive.map(|t| Innovation::student(reading - t.location(), t.scale(), t.dof()));
        let change = detector.update(&features, reading)?;
        Ok(Taken { change, innovation, totals: [reading.to_f64(), 1.0] })
    }

    fn forecast(&self, current: &Self::State, notes: &Notes, row: &Row) -> Option<Forecast> {
        Forecast::of_student(&self.predictive(current, &features(notes, row).ok()?).ok()?)
    }

    fn firmware(&self, constants: &str, new: &str) -> String {
        let (float, size) = (Precision::of::<T>(), self.view().features());
        format!(
            "use microbayes::{{changepoint::*, regression::*}};
            {constants}
            pub type Estimator = Detector<Config<{float}, {size}>, K>;
            pub type Input = ([{float}; {size}], {float});
            pub const WORDS: usize = {size} + 1;
            pub fn new() -> Estimator {{ {new} }}
            pub fn saved(detector: &mut Estimator) -> &mut impl Snapshot {{ detector }}
            pub fn input([reading, features @ ..]: [u64; WORDS]) -> Input {{
                (features.map(Real::from_bits), Real::from_bits(reading))
            }}
            pub fn observe(detector: &mut Estimator, (x, y): &Input) -> Result<Option<Change<{float}>>> {{
                detector.update(x, *y)
            }}"
        )
    }

    fn firmware_input(notes: &Notes, row: &Row) -> Result<Vec<u64>> {
        Ok([row.number(0)].into_iter().chain(features::<T>(notes, row)?).map(T::to_bits).collect())
    }
}

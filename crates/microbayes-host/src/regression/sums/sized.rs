//! Sums whose kind and size are chosen at run time.

use anyhow::{Result, bail, ensure};
use microbayes::distribution::StudentT;
use microbayes::estimator::Persistent;
use microbayes::snapshot::{FromSnapshot, Model};
use microbayes::sums::{Config, Number, Sample, Sums};
use microbayes::{Error, Size, Supported};

use super::units::Units;
use crate::{SnapshotFile, snapshot_file};

/// Each size is compiled apart, so there are only those that the C library has.
const MOST_COEFFICIENTS: usize = 8;

/// What a solve gives.
pub(super) struct Solution {
    pub(super) means: Vec<f64>,
    pub(super) sds: Option<Vec<f64>>,
    pub(super) noise_sd: Option<f64>,
    pub(super) dof: f64,
}

/// Student's t with this mean and sd.
pub(super) fn student(mean: f64, sd: f64, dof: f64) -> Option<StudentT<f64>> {
    StudentT::new(mean, sd * ((dof - 2.0) / dof).sqrt(), dof).ok()
}

/// [`Sums`] of any kind and size. A row is the features and then the reading.
pub(super) trait AnySums {
    fn units(&self) -> Units;
    fn readings(&self) -> u64;
    fn add(&mut self, row: &[f32]) -> Result<(), Error>;
    fn solution(&self) -> Result<Solution, Error>;
    fn expected(&self, row: &[f32]) -> Option<StudentT<f64>>;
    fn merge_saved(&mut self, other: &SnapshotFile) -> Result<()>;
    fn bytes(&self) -> Result<Vec<u8>>;
    fn words(&self) -> Vec<u64>;
}

/// A kind of value that a log's number may be.
trait Value: Sample + Default + 'static {
    fn of(number: f32) -> Option<Self>;
}

impl Value for i16 {
    fn of(number: f32) -> Option<Self> {
        i32::of(number)?.try_into().ok()
    }
}

impl Value for i32 {
    fn of(number: f32) -> Option<Self> {
        (number.fract() == 0.0).then_some(number as Self)
    }
}

impl Value for f32 {
    fn of(number: f32) -> Option<Self> {
        Some(number)
    }
}

fn converted<V: Value>(row: &[f32]) -> Result<[V; MOST_COEFFICIENTS], Error> {
    let unfit = Error::OutOfRange { what: "a value", must_be: "a whole number that the sums hold" };
    let mut values = [V::default(); MOST_COEFFICIENTS];
    for (value, &number) in values.iter_mut().zip(row) {
        *value = V::of(number).ok_or(unfit)?;
    }
    Ok(values)
}

impl<V: Value, const D: usize> AnySums for Sums<V, D>
where
    Size<D>: Supported,
{
    fn units(&self) -> Units {
        Units { model: self.config().layout().model, powers: self.config().powers().to_vec() }
    }

    fn readings(&self) -> u64 {
        self.count()
    }

    fn add(&mut self, row: &[f32]) -> Result<(), Error> {
        let values = converted::<V>(row)?;
        self.update(&values[..D - 1], values[D - 1])
    }

    fn solution(&self) -> Result<Solution, Error> {
        let (fit, floats) = (self.solve()?, |all: [Number; D]| all.map(Number::to_float).to_vec());
        Ok(Solution {
            means: floats(fit.coefficients()),
            sds: fit.sd().ok().map(floats),
            noise_sd: fit.noise_sd().ok().map(Number::to_float),
            dof: fit.dof().into(),
        })
    }

    fn expected(&self, row: &[f32]) -> Option<StudentT<f64>> {
        let reading = self.predict(&converted::<V>(&row[..D - 1]).ok()?[..D - 1]).ok()?;
        student(reading.mean.to_float(), reading.sd.to_float(), self.count() as f64 - D as f64)
    }

    fn merge_saved(&mut self, other: &SnapshotFile) -> Result<()> {
        let theirs = Self::from_snapshot(other.bytes())?;
        ensure!(self.config() == theirs.config(), "sums with different steps cannot be merged");
        Ok(self.merge(&theirs)?)
    }

    fn bytes(&self) -> Result<Vec<u8>> {
        snapshot_file::bytes_of(self)
    }

    fn words(&self) -> Vec<u64> {
        snapshot_file::state_words(self)
    }
}

pub(super) fn require_size(size: usize) -> Result<()> {
    ensure!(
        (1..=MOST_COEFFICIENTS).contains(&size),
        "the model has {size} features, and the command's limit for integer sums is \
         {MOST_COEFFICIENTS}"
    );
    Ok(())
}

type Maker = fn(&Units, Option<&[u8]>) -> Result<Box<dyn AnySums>>;

/// Empty sums, or those of a snapshot.
fn of_size<const D: usize>(units: &Units, saved: Option<&[u8]>) -> Result<Box<dyn AnySums>>
where
    Size<D>: Supported,
{
    fn boxed<S: AnySums + FromSnapshot + 'static>(
        empty: S,
        saved: Option<&[u8]>,
    ) -> Result<Box<dyn AnySums>> {
        Ok(Box::new(saved.map_or(Ok(empty), S::from_snapshot)?))
    }
    let steps = units.steps();
    let steps = std::array::from_fn(|column| steps[column] as f32);
    match units.model {
        Model::SUMS_16 => boxed(Sums::<i16, D>::new(), saved),
        Model::SUMS_24 => boxed(Sums::<i32, D>::new(), saved),
        Model::SUMS_STEPPED => boxed(Sums::<f32, D>::start(Config::with_steps(steps))?, saved),
        other => bail!("it holds {other}, and not integer sums for a regression"),
    }
}

fn of_any_size(units: &Units, saved: Option<&[u8]>) -> Result<Box<dyn AnySums>> {
    require_size(units.powers.len())?;
    let makers: [Maker; MOST_COEFFICIENTS] = [
        of_size::<1>,
        of_size::<2>,
        of_size::<3>,
        of_size::<4>,
        of_size::<5>,
        of_size::<6>,
        of_size::<7>,
        of_size::<8>,
    ];
    makers[units.powers.len() - 1](units, saved)
}

pub(super) fn empty(units: &Units) -> Result<Box<dyn AnySums>> {
    of_any_size(units, None)
}

pub(super) fn load(file: &SnapshotFile) -> Result<Box<dyn AnySums>> {
    let layout = file.layout();
    let units = Units { model: layout.model, powers: vec![0; layout.size.into()] };
    file.check(of_any_size(&units, Some(file.bytes())))
}

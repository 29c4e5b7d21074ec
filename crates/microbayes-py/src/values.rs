//! Numbers, snapshots and errors on their way to and from Python.

use std::convert::Infallible;
use std::fmt::Display;
use std::sync::{Mutex, MutexGuard, PoisonError};

use microbayes::Real;
use microbayes_host::{Precision, SnapshotFile};
use numpy::{PyArray1, PyArrayMethods};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;

/// A number, which is NaN for `None` and for pandas' `NA`.
#[derive(Clone, Copy)]
pub(crate) struct Number(pub(crate) f64);

impl FromPyObject<'_, '_> for Number {
    type Error = PyErr;

    fn extract(value: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        value.extract().map(Self).or_else(|error| {
            let is_missing = value.is_none() || value.get_type().name()? == "NAType";
            if is_missing { Ok(Self(f64::NAN)) } else { Err(error) }
        })
    }
}

/// Any sequence of [`Number`]s on the way in, and a numpy array on the way out.
#[derive(Clone, Default)]
pub(crate) struct Numbers(pub(crate) Vec<f64>);

impl FromPyObject<'_, '_> for Numbers {
    type Error = PyErr;

    fn extract(values: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        // A subclass may be a masked array, whose memory holds the masked values too.
        if let Ok(array) = values.cast_exact::<PyArray1<f64>>()
            && let Ok(numbers) = array.to_vec()
        {
            return Ok(Self(numbers));
        }
        let numbers: Vec<Number> = values.extract().map_err(|error: PyErr| {
            if error.is_instance_of::<PyTypeError>(values.py()) {
                let cause = error.value(values.py());
                return PyTypeError::new_err(format!("give a flat sequence of numbers: {cause}"));
            }
            error
        })?;
        Ok(Self(numbers.into_iter().map(|Number(number)| number).collect()))
    }
}

impl<'py> IntoPyObject<'py> for Numbers {
    type Target = PyArray1<f64>;
    type Output = Bound<'py, Self::Target>;
    type Error = Infallible;

    fn into_pyobject(self, py: Python<'py>) -> Result<Self::Output, Infallible> {
        Ok(PyArray1::from_vec(py, self.0))
    }
}

impl<T: Real> FromIterator<T> for Numbers {
    fn from_iter<I: IntoIterator<Item = T>>(numbers: I) -> Self {
        Self(numbers.into_iter().map(T::to_f64).collect())
    }
}

/// `values`, and then zeros.
pub(crate) fn padded<T: Real, const N: usize>(values: &[f64]) -> [T; N] {
    std::array::from_fn(|i| values.get(i).map_or(T::ZERO, |&value| T::of(value)))
}

/// A square matrix of `size` rows, from its entries by rows, and then zeros.
pub(crate) fn padded_matrix<T: Real, const N: usize>(entries: &[f64], size: usize) -> [[T; N]; N] {
    let mut rows = entries.chunks(size.max(1));
    std::array::from_fn(|_| padded(rows.next().unwrap_or_default()))
}

/// Bytes whose header and CRC are sound.
pub(crate) struct Snapshot(pub(crate) SnapshotFile);

impl FromPyObject<'_, '_> for Snapshot {
    type Error = PyErr;

    fn extract(bytes: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        SnapshotFile::new("the snapshot", bytes.extract()?).map(Self).or_raise()
    }
}

/// `"f32"` or `"f64"`.
#[derive(Clone, Copy)]
pub(crate) struct Float(pub(crate) Precision);

impl FromPyObject<'_, '_> for Float {
    type Error = PyErr;

    fn extract(name: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        match name.extract() {
            Ok("f32") => Ok(Self(Precision::F32)),
            Ok("f64") => Ok(Self(Precision::F64)),
            _ => Err(format!("precision must be 'f32' or 'f64', not {:?}", &*name)).or_raise(),
        }
    }
}

/// Turns a refusal into a `ValueError`.
pub(crate) trait OrRaise<V> {
    fn or_raise(self) -> PyResult<V>;
}

impl<V, E: Display> OrRaise<V> for Result<V, E> {
    fn or_raise(self) -> PyResult<V> {
        self.map_err(|cause| PyValueError::new_err(format!("{cause:#}")))
    }
}

/// An estimator that threads take turns at. No Python runs under the lock, so none waits for the GIL.
pub(crate) fn locked<V>(estimator: &Mutex<V>) -> MutexGuard<'_, V> {
    estimator.lock().unwrap_or_else(PoisonError::into_inner)
}

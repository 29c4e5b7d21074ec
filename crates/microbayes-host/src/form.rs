//! An estimator in its exact or its robust form.

use std::borrow::Cow;

use anyhow::Result;
use microbayes::estimator::{Evidence, Loadable, Merges, Online};
use microbayes::robust::{Guarded, Robust, Screened};
use microbayes::{Error, Real};

use crate::notes::MAX_REFUSED_LINES;
use crate::text::significant;
use crate::{Description, Message, SnapshotFile, snapshot_file};

/// The estimator whose exact configuration is `E`.
#[derive(Clone)]
pub(crate) enum Form<E: Screened> {
    Exact(Box<Online<E>>),
    Robust(Box<Robust<E>>),
}

/// Evaluates `$body` with the estimator of a [`Form`], whichever it is.
macro_rules! either {
    ($form:expr, $estimator:ident => $body:expr) => {
        match $form {
            $crate::form::Form::Exact($estimator) => $body,
            $crate::form::Form::Robust($estimator) => $body,
        }
    };
}

pub(crate) use either;

impl<T: Real, E: Screened<Scalar = T> + Loadable + Evidence> Form<E> {
    /// A new estimator. A robust one refuses readings beyond `sds`, if not the library's default.
    pub(crate) fn new(exact: &E, is_exact: bool, sds: Option<T>) -> microbayes::Result<Self> {
        Ok(if is_exact {
            Self::Exact(Box::new(Online::start(*exact)?))
        } else {
            Self::Robust(Box::new(Online::start(Guarded { sds, ..Guarded::new(*exact) })?))
        })
    }

    pub(crate) fn open(file: &SnapshotFile) -> Result<Self> {
        file.check(if file.is_robust() {
            Online::open(file.bytes()).map(|robust| Self::Robust(Box::new(robust)))
        } else {
            Online::open(file.bytes()).map(|exact| Self::Exact(Box::new(exact)))
        })
    }

    /// A resumed estimator keeps its form, so it cannot be asked to be exact unless it is.
    pub(crate) fn resume(file: &SnapshotFile, is_exact: bool) -> Result<Self> {
        file.agree("--exact", is_exact.then_some(false), &file.is_robust())?;
        Self::open(file)
    }

    pub(crate) fn is_robust(&self) -> bool {
        matches!(self, Self::Robust(_))
    }

    /// The prior and the forgetting.
    pub(crate) fn config(&self) -> &E {
        match self {
            Self::Exact(exact) => exact.config(),
            Self::Robust(robust) => &robust.config().exact,
        }
    }

    /// The rows that were accepted, even if some have been taken back since.
    pub(crate) fn count(&self) -> u64 {
        either!(self, estimator => estimator.count())
    }

    /// The same, once a robust estimator has checked its first rows. A short log ends before that
    /// check does. It is finished on a copy, so that the saved state carries on as a device's would.
    pub(crate) fn settled(&self) -> Cow<'_, Self> {
        let Self::Robust(robust) = self else { return Cow::Borrowed(self) };
        let mut robust = robust.clone();
        robust.settle().map_or(Cow::Borrowed(self), |()| Cow::Owned(Self::Robust(robust)))
    }

    /// The exact estimator of the rows that were learned.
    pub(crate) fn exact(&self) -> microbayes::Result<Online<E>> {
        match self {
            Self::Exact(exact) => Ok(**exact),
            Self::Robust(robust) => Ok(robust.exact()?.into_owned()),
        }
    }

    /// What any estimator in this form says of itself.
    pub(crate) fn describe(&self) -> Description {
        let exact = self.exact();
        let mut description = Description {
            rows: exact.as_ref().map_or(0, Online::count),
            precision: crate::Precision::of::<T>(),
            ln_evidence: exact.and_then(|exact| exact.ln_evidence()).ok().map(T::to_f64),
            ..Description::default()
        };
        description.assumptions.is_robust = Some(self.is_robust());
        if let Self::Robust(robust) = self {
            description.effective_rows = Some(robust.effective_readings().to_f64());
            let dispersion = robust.spread(0).map_or(1.0, |spread| spread.dispersion.to_f64());
            description.remarks.extend((dispersion > 1.0).then(|| {
                let factor = significant(dispersion.sqrt(), 3);
                format!("The noise is taken as {factor} times what the exact model would have it")
            }));
            description.refused = Some(robust.refused());
            description.taken_back = robust.taken_back().take(MAX_REFUSED_LINES).collect();
        }
        description
    }

    /// A robust estimator follows the exact one of the rows that it learned. Firmware in either form
    /// can thus restore the bytes.
    pub(crate) fn snapshot(&self) -> Result<Vec<u8>> {
        let mut bytes = snapshot_file::bytes_of(&self.settled().exact()?)?;
        if let Self::Robust(robust) = self {
            bytes.extend(snapshot_file::bytes_of(&**robust)?);
        }
        Ok(bytes)
    }

    pub(crate) fn state_words(&self) -> Vec<u64> {
        either!(self, estimator => snapshot_file::state_words(&**estimator))
    }

    /// Rust source that defines the type `Model` and a new one, `MODEL`, from the type and the
    /// value of the exact configuration. That stays in flash.
    pub(crate) fn firmware_source(&self, kind: &str, value: &str) -> String {
        let (kind, value) = match self {
            Self::Exact(_) => (kind.to_owned(), value.to_owned()),
            Self::Robust(robust) => {
                let Guarded { sds, readings, features, .. } = robust.config();
                let size = robust.config().exact.features();
                let features = features.as_ref().map(|ranges| &ranges.as_ref()[..size]);
                let settings =
                    format!("sds: {sds:?}, readings: {readings:?}, features: {features:?}");
                (format!("Guarded<{kind}>"), format!("Guarded {{ exact: {value}, {settings} }}"))
            }
        };
        format!(
            "use microbayes::estimator::Online;
            use microbayes::robust::{{Guarded, ValidRange}};
            static CONFIG: {kind} = {value};
            pub type Model = Online<{kind}, &'static {kind}>;
            const MODEL: Model = Online::unchecked(&CONFIG);"
        )
    }
}

impl<E: Screened + Loadable + Evidence + Merges> Form<E> {
    /// Learns what `other` has. If either is robust, so is the result.
    pub(crate) fn merge(&mut self, other: &Self, messages: &mut Vec<Message>) -> Result<(), Error> {
        if self.is_robust() != other.is_robust() {
            let doubt = "the readings of an exact snapshot are taken to be independent and free of \
                         glitches, since it has no record of either";
            messages.push(Message::Warning(doubt.to_owned()));
        }
        match (&mut *self, other) {
            (Self::Exact(ours), Self::Exact(theirs)) => ours.merge(&**theirs),
            (Self::Robust(ours), Self::Robust(theirs)) => ours.merge(&**theirs),
            (Self::Robust(ours), Self::Exact(theirs)) => ours.merge(&Robust::new(**theirs)),
            (Self::Exact(ours), Self::Robust(theirs)) => {
                let mut merged = theirs.clone();
                merged.merge(&Robust::new(**ours)).map(|()| *self = Self::Robust(merged))
            }
        }
    }
}

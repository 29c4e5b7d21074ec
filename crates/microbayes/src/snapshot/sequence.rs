//! Estimators in any serde format: one flat sequence of the layout, the settings and the state.

use core::fmt;
use core::marker::PhantomData;

use serde::de::{self, DeserializeOwned, DeserializeSeed, Deserializer, SeqAccess, Visitor};
use serde::ser::{Serialize, SerializeSeq, Serializer};

use super::fields::{Put, Take, expect_settings};
use super::{Error, FORMAT_VERSION, FromSnapshot, Layout, Reader, Result, Snapshot, Writer};

/// Serializes any estimator. It suits `#[serde(serialize_with)]`.
///
/// # Errors
/// Those of the serializer.
pub fn serialize<E: Snapshot, S: Serializer>(
    estimator: &E,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let mut count = Count(0);
    write_all(estimator, &mut count);
    let mut out = Elements(Ok(serializer.serialize_seq(Some(count.0))?));
    write_all(estimator, &mut out);
    out.0?.end()
}

/// Deserializes an estimator that owns its settings. Others use [`Resume`].
///
/// # Errors
/// Those of the deserializer, and any [`Error`] as a custom one.
pub fn deserialize<'de, E: FromSnapshot, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<E, D::Error> {
    deserializer.deserialize_seq(Visit(Anew(PhantomData)))
}

/// A serde seed that fills a new estimator with a state saved under the same settings.
#[derive(Debug)]
pub struct Resume<E>(pub E);

impl<'de, E: Snapshot> DeserializeSeed<'de> for Resume<E> {
    type Value = E;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<E, D::Error> {
        deserializer.deserialize_seq(Visit(self))
    }
}

fn write_all(estimator: &impl Snapshot, out: &mut impl Writer) {
    let Layout { model, float_bits, size, parts } = estimator.layout();
    for field in [FORMAT_VERSION.into(), model.0.into(), float_bits.into(), size, parts] {
        out.integer(field.into());
    }
    estimator.write_settings(out);
    estimator.write_state(out);
}

/// Some formats need a sequence's length first.
struct Count(usize);

impl Put for Count {
    fn put(&mut self, _: &impl Serialize) {
        self.0 += 1;
    }
}

struct Elements<S: SerializeSeq>(Result<S, S::Error>);

impl<S: SerializeSeq> Put for Elements<S> {
    fn put(&mut self, value: &impl Serialize) {
        if let Ok(sequence) = &mut self.0
            && let Err(error) = sequence.serialize_element(value)
        {
            self.0 = Err(error);
        }
    }
}

/// Where the estimator that takes the state comes from.
trait Origin {
    type Estimator: Snapshot;

    fn settle(self, found: Layout, input: &mut impl Reader) -> Result<Self::Estimator>;
}

struct Anew<E>(PhantomData<E>);

impl<E: FromSnapshot> Origin for Anew<E> {
    type Estimator = E;

    fn settle(self, found: Layout, input: &mut impl Reader) -> Result<E> {
        found.expect(E::LAYOUT)?;
        E::read_settings(input)
    }
}

impl<E: Snapshot> Origin for Resume<E> {
    type Estimator = E;

    fn settle(self, found: Layout, input: &mut impl Reader) -> Result<E> {
        found.expect(self.0.layout())?;
        expect_settings(&self.0, input).map(|()| self.0)
    }
}

fn read_all<'de, O: Origin>(
    origin: O,
    input: &mut Source<'de, impl SeqAccess<'de>>,
) -> Result<O::Estimator> {
    const WHAT: &str = "the layout";
    input.format = input.narrow(WHAT)?;
    let found = Layout::parse(
        input.format,
        input.narrow(WHAT)?,
        input.narrow(WHAT)?,
        input.narrow(WHAT)?,
        input.narrow(WHAT)?,
    )?;
    let mut estimator = origin.settle(found, input)?;
    estimator.read_state(input).map(|()| estimator)
}

struct Visit<O>(O);

impl<'de, O: Origin> Visitor<'de> for Visit<O> {
    type Value = O::Estimator;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the sequence of a microbayes estimator's fields")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, sequence: A) -> Result<Self::Value, A::Error> {
        let mut input = Source { sequence, format: FORMAT_VERSION, failure: None };
        let estimator = read_all(self.0, &mut input)
            .map_err(|error| input.failure.take().unwrap_or_else(|| de::Error::custom(error)))?;
        match input.sequence.next_element::<u64>()? {
            None => Ok(estimator),
            Some(_) => Err(de::Error::custom(Error::Malformed)),
        }
    }
}

struct Source<'de, A: SeqAccess<'de>> {
    sequence: A,
    format: u8,
    /// The format's own error, which says more than [`Error::Malformed`].
    failure: Option<A::Error>,
}

impl<'de, A: SeqAccess<'de>> Take for Source<'de, A> {
    fn take<V: DeserializeOwned>(&mut self) -> Option<V> {
        let element = self.sequence.next_element().map_err(|error| self.failure = Some(error));
        element.ok().flatten()
    }

    fn stores(&self) -> bool {
        true
    }

    fn version(&self) -> u8 {
        self.format
    }
}

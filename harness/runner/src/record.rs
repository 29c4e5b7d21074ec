//! The lines that the host's scenarios print, and that a board's defmt frames decode to.

use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Error, Result, bail};

/// One thing that a program reported.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Record {
    /// A value to compare.
    Value(Value),
    /// A line for a person.
    Note(String),
    /// What a board measured of an operation.
    Cost(Measurement),
}

/// What a board measured of an operation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Measurement {
    /// The operation's name.
    pub operation: String,
    /// The instructions of all its runs together.
    pub total: u64,
    /// How many runs those are.
    pub runs: u64,
    /// The instructions of its worst call.
    pub worst: u64,
    /// The size of the state that it changes.
    pub state_bytes: u64,
    /// The most stack that a call used.
    pub stack_bytes: u64,
    /// The address of its function.
    pub address: u64,
}

impl Measurement {
    /// The instructions of a run, on average.
    pub fn mean(&self) -> u64 {
        (self.total + self.runs / 2) / self.runs.max(1)
    }
}

impl Record {
    /// The value, if this is one.
    pub fn into_value(self) -> Option<Value> {
        if let Self::Value(value) = self { Some(value) } else { None }
    }
}

/// A value of a scenario.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Value {
    /// The step that the scenario had reached.
    pub step: u32,
    /// What the value is.
    pub label: String,
    /// The value.
    pub number: Number,
}

/// A number that is equal to another only if their bits are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Number {
    /// A whole number.
    Integer(u64),
    /// The bits of an `f32`.
    Single(u32),
    /// The bits of an `f64`.
    Double(u64),
}

impl Number {
    /// Its value.
    pub fn to_f64(self) -> f64 {
        match self {
            Self::Integer(value) => value as f64,
            Self::Single(bits) => f32::from_bits(bits).into(),
            Self::Double(bits) => f64::from_bits(bits),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} = ", self.label)?;
        match self.number {
            Number::Integer(value) => write!(f, "{value}"),
            Number::Single(bits) => write!(f, "{:?} ({bits:#010x})", f32::from_bits(bits)),
            Number::Double(bits) => write!(f, "{:?} ({bits:#018x})", f64::from_bits(bits)),
        }
    }
}

impl FromStr for Record {
    type Err = Error;

    fn from_str(line: &str) -> Result<Self> {
        let (tag, rest) = line.split_once(' ').unwrap_or((line, ""));
        let mut words = rest.splitn(if tag == "cost" { 7 } else { 4 }, ' ');
        let mut word = || words.next().with_context(|| format!("a record is cut short: {line}"));
        match tag {
            "value" => {
                let step = word()?.parse()?;
                let number = match (word()?, word()?) {
                    ("f32", bits) => Number::Single(bits.parse()?),
                    ("f64", bits) => Number::Double(bits.parse()?),
                    (_, value) => Number::Integer(value.parse()?),
                };
                Ok(Self::Value(Value { step, number, label: word()?.into() }))
            }
            "cost" => Ok(Self::Cost(Measurement {
                total: word()?.parse()?,
                runs: word()?.parse()?,
                worst: word()?.parse()?,
                state_bytes: word()?.parse()?,
                stack_bytes: word()?.parse()?,
                address: word()?.parse()?,
                operation: word()?.into(),
            })),
            "note" => Ok(Self::Note(rest.into())),
            "panic" => bail!("the firmware {rest}"),
            _ => Ok(Self::Note(line.into())),
        }
    }
}

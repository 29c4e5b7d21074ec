//! Parsers for the values of flags.

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use microbayes_host::{Literal, Precision, ValidRange};

/// One of some named values.
pub(crate) fn choice<V: Copy + Send + Sync + 'static>(
    choices: impl IntoIterator<Item = (impl Into<PossibleValue>, V)>,
) -> impl TypedValueParser<Value = V> {
    let (names, values): (Vec<PossibleValue>, Vec<V>) =
        choices.into_iter().map(|(name, value)| (name.into(), value)).unzip();
    PossibleValuesParser::new(names.clone()).try_map(move |given| {
        let place = names.iter().position(|name| name.matches(&given, false));
        place.map(|place| values[place]).ok_or("unknown")
    })
}

/// A name for [`choice`], with its help.
pub(crate) fn named(name: &'static str, help: &'static str) -> PossibleValue {
    PossibleValue::new(name).help(help)
}

pub(crate) fn precision() -> impl TypedValueParser<Value = Precision> {
    choice([("f64", Precision::F64), ("f32", Precision::F32)])
}

pub(crate) fn precision_or_int() -> impl TypedValueParser<Value = Precision> {
    choice([("f64", Precision::F64), ("f32", Precision::F32), ("int", Precision::Int)])
}

/// A finite number above zero.
pub(crate) fn positive(text: &str) -> Result<Literal, &'static str> {
    let is_positive = |number: &Literal| number.double > 0.0 && number.double.is_finite();
    text.parse().ok().filter(is_positive).ok_or("it must be a number above zero")
}

/// A finite number that is zero or more.
pub(crate) fn not_negative(text: &str) -> Result<Literal, &'static str> {
    let zero = text.parse().ok().filter(|number: &Literal| number.double == 0.0);
    zero.or(positive(text).ok()).ok_or("it must be a number, zero or more")
}

/// A forgetting factor.
pub(crate) fn share(text: &str) -> Result<Literal, &'static str> {
    let share = positive(text).ok().filter(|share| share.double <= 1.0);
    share.ok_or("it must be above 0 and at most 1; 0.99 remembers about 100 rows")
}

/// A column and its valid values, as in `temp=-40..125` or `raw=..4094`.
pub(crate) fn range(text: &str) -> Result<ValidRange, &'static str> {
    let end = |text: &str, open: f64| match text.trim() {
        "" => Some(open),
        number => number.parse().ok().filter(|number: &f64| !number.is_nan()),
    };
    let range = text.rsplit_once('=').and_then(|(column, ends)| {
        let (lowest, highest) = ends.split_once("..").filter(|_| !ends.contains("..."))?;
        let (lowest, highest) = (end(lowest, -f64::INFINITY)?, end(highest, f64::INFINITY)?);
        (lowest <= highest).then(|| ValidRange { column: column.to_owned(), lowest, highest })
    });
    range.ok_or("it must be a column and a range from low to high, as in temp=-40..125")
}

//! Choosing columns by name or number.

use crate::cells::ENCODING;
use crate::excerpt;

/// A column to read: its name in any letter case, with or without its unit, or its number from 1.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Column {
    name: String,
    pub(crate) kind: Kind,
}

/// What a column's cells are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Number,
    Flag,
    Text,
    /// A column of numbers that proved to hold dates or clock times.
    Time,
}

impl Column {
    /// A column of numbers, or of dates or clock times, which are read as seconds.
    pub fn number(name: impl AsRef<str>) -> Self {
        Self { name: name.as_ref().trim().to_owned(), kind: Kind::Number }
    }

    /// A column of numbers in which true, yes and on stand for 1, and false, no and off for 0.
    pub fn flag(name: impl AsRef<str>) -> Self {
        Self { kind: Kind::Flag, ..Self::number(name) }
    }

    /// A column of labels.
    pub fn text(name: impl AsRef<str>) -> Self {
        Self { kind: Kind::Text, ..Self::number(name) }
    }

    /// The number from 1, if the column was given as one.
    pub(crate) fn position(&self) -> Option<usize> {
        self.name.parse().ok()
    }

    /// Whether a header's `name` could be this column's.
    pub fn is_named(&self, name: &str) -> bool {
        self.distance(name).is_some()
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    /// How far `name` is from this column's, if it could be meant: 0 if it is spelled the same, 1 in
    /// another letter case, and 2 with a unit.
    fn distance(&self, name: &str) -> Option<u8> {
        let is_same = |name: &str| {
            let lower = char::to_lowercase;
            name.chars().flat_map(lower).eq(self.name.chars().flat_map(lower))
        };
        if name == self.name {
            Some(0)
        } else if is_same(name) {
            Some(1)
        } else {
            (self.position().is_none() && is_same(without_unit(name))).then_some(2)
        }
    }

    /// The same for the label of a field, whose first words or path may be left out.
    pub(crate) fn labels(&self, label: &str) -> Option<u8> {
        const MOST_WORDS: usize = 6;
        self.distance(label).or_else(|| {
            let starts = label.rmatch_indices([' ', '.']).take(MOST_WORDS);
            starts.filter_map(|(at, _)| self.distance(&label[at + 1..])).min().map(|far| far + 3)
        })
    }

    /// Where `names` has the closest matches to this column.
    pub(crate) fn matches(&self, names: &[String]) -> Vec<usize> {
        let Some(least) = names.iter().filter_map(|name| self.distance(name)).min() else {
            return Vec::new();
        };
        (0..names.len()).filter(|&index| self.distance(&names[index]) == Some(least)).collect()
    }

    /// The index from 0, in a table of `width` columns with these `names`, or why there is none.
    pub(crate) fn locate(&self, names: &[String], width: usize) -> Result<usize, String> {
        let name = excerpt(self.name.as_bytes());
        match (&self.matches(names)[..], self.position()) {
            (&[index], _) => Ok(index),
            (&[first, second, ..], _) => Err(format!(
                "columns {} and {} are both named {name}: choose one by its number",
                first + 1,
                second + 1
            )),
            ([], Some(position)) if (1..=width).contains(&position) => Ok(position - 1),
            ([], _) if names.is_empty() => Err(format!(
                "there is no column {name}. The table has no header: choose a column by its \
                 number, from 1 to {width}"
            )),
            ([], _) => {
                let named = names.iter().zip(1_usize..).filter(|(name, _)| !name.is_empty());
                let all =
                    list(named.map(|(name, at)| format!("{at} {}", excerpt(name.as_bytes()))));
                let is_garbled = all.contains(char::REPLACEMENT_CHARACTER);
                let advice = if is_garbled { format!(". {ENCODING}") } else { String::new() };
                Err(format!("there is no column {name}. The columns are {all}{advice}"))
            }
        }
    }
}

/// A name without the unit in brackets at its end, as in `gyro (deg/s)` or `volts[V]`.
pub(crate) fn without_unit(name: &str) -> &str {
    let opening = match name.as_bytes().last() {
        Some(b')') => name.rfind('('),
        Some(b']') => name.rfind('['),
        _ => None,
    };
    opening.map_or(name, |at| name[..at].trim_end_matches([' ', '_']))
}

/// The first of some entries, for a message.
pub(crate) fn list(mut entries: impl Iterator<Item = String>) -> String {
    const SHOWN: usize = 200;
    let mut shown: Vec<String> = entries.by_ref().take(SHOWN).collect();
    if let more @ 1.. = entries.count() {
        shown.push(format!("and {more} more"));
    }
    shown.join(", ")
}

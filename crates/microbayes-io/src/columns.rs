//! Choosing columns by name or number.

use crate::excerpt;

/// A column to read: its name in any letter case, or its number from 1.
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
}

impl Column {
    /// A column of numbers.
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

    /// Where `names` has this column: spelled the same, or failing that in another letter case.
    pub(crate) fn matches(&self, names: &[String]) -> Vec<usize> {
        let find = |is_match: &dyn Fn(&str) -> bool| -> Vec<usize> {
            (0..names.len()).filter(|&index| is_match(&names[index])).collect()
        };
        let exact = find(&|name| name == self.name);
        if !exact.is_empty() {
            return exact;
        }
        let folded = self.name.to_lowercase();
        find(&|name| name.to_lowercase() == folded)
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
            ([], _) => Err(format!("there is no column {name}. The columns are {}", list(names))),
        }
    }
}

fn list(names: &[String]) -> String {
    const SHOWN: usize = 200;
    let named = names.iter().zip(1..).filter(|(name, _)| !name.is_empty());
    let mut entries: Vec<String> = named
        .take(SHOWN)
        .map(|(name, number): (_, usize)| format!("{number} {}", excerpt(name.as_bytes())))
        .collect();
    if names.len() > SHOWN {
        entries.push(format!("and so on to {}", names.len()));
    }
    entries.join(", ")
}

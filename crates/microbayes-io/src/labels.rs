//! Cells as labels.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use unicode_normalization::UnicodeNormalization;

use crate::{excerpt, parse_number};

/// More labels than any model has categories. Later ones are not compared.
const MOST_LABELS: usize = 1024;

/// The labels so far, kept to tell the user of two that may be meant as one.
#[derive(Default)]
pub(crate) struct Labels {
    seen: HashSet<String>,
    /// The first label with each gist.
    by_gist: HashMap<String, String>,
    pub(crate) notes: Vec<String>,
}

impl Labels {
    /// The label in a cell. Accents may be stored apart from their letters, and are then joined.
    pub(crate) fn read<'a>(&mut self, cell: &'a str, line: u64) -> Cow<'a, str> {
        let label: Cow<'_, str> = if cell.is_ascii() { cell.into() } else { cell.nfc().collect() };
        if self.seen.len() < MOST_LABELS && !self.seen.contains(&*label) {
            self.seen.insert(label.to_string());
            let first = self.by_gist.entry(gist(&label)).or_insert_with(|| label.to_string());
            if *first != label {
                let [first, later] = [&**first, &*label].map(|text| excerpt(text.as_bytes()));
                self.notes.push(format!("{later} on line {line} and {first} count as two labels"));
            }
        }
        label
    }
}

/// What is left of a label without its letter case, its letters' width and a final full stop; or
/// the number that it spells.
fn gist(label: &str) -> String {
    let plain = label.nfkc().collect::<String>().trim_end_matches('.').to_lowercase();
    parse_number(plain.as_bytes()).map_or(plain, |number| number.to_string())
}

/// 1 or 0, for a word that says yes or no.
pub(crate) fn parse_flag(cell: &[u8]) -> Option<f64> {
    let is_one_of =
        |words: [&str; 3]| words.iter().any(|w| cell.eq_ignore_ascii_case(w.as_bytes()));
    let is_yes = is_one_of(["true", "yes", "on"]);
    (is_yes || is_one_of(["false", "no", "off"])).then_some(is_yes.into())
}

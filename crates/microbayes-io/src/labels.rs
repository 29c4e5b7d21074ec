//! Cells as labels.

use foldhash::HashMap;
use unicode_normalization::UnicodeNormalization;

use crate::{excerpt, parse_number};

/// More labels than any model has categories. Later ones are neither kept nor compared.
const MAX_LABELS: usize = 1024;

/// The labels seen so far. They spare normalising each cell, and show when two differ only in spelling.
#[derive(Default)]
pub(crate) struct Labels {
    by_cell: HashMap<Box<[u8]>, String>,
    /// The first label with each [`folded`] form.
    by_folded: HashMap<String, String>,
    pub(crate) notes: Vec<String>,
}

impl Labels {
    /// The label of a cell like one that has been read before.
    #[inline]
    pub(crate) fn known(&self, cell: &[u8]) -> Option<&String> {
        self.by_cell.get(cell)
    }

    /// The label in a cell. Accents may be stored apart from their letters, and are then joined.
    pub(crate) fn read(&mut self, cell: &str, line: u64) -> String {
        if let Some(label) = self.known(cell.as_bytes()) {
            return label.clone();
        }
        let text: String = cell.nfc().collect();
        if self.by_cell.len() == MAX_LABELS {
            return text;
        }
        if !self.by_cell.values().any(|label| *label == text) {
            let first = self.by_folded.entry(folded(&text)).or_insert_with(|| text.clone());
            if *first != text {
                let [first, later] = [&*first, &text].map(|text| excerpt(text.as_bytes()));
                self.notes.push(format!("{later} on line {line} and {first} count as two labels"));
            }
        }
        self.by_cell.insert(cell.as_bytes().into(), text.clone());
        text
    }
}

/// What is left of a label without its letter case, its letters' width and a final full stop; or
/// the number that it spells.
fn folded(label: &str) -> String {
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

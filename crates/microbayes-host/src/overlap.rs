//! Notices that a resumed run is given rows that its snapshot has learned already, as when a log
//! that keeps growing is read again from the top.

use serde::{Deserialize, Serialize};

use crate::input::Row;

/// Each change of the reading shifts the hash by this many bits, so the last 32 are all that count.
const BITS_PER_CHANGE: u32 = 2;
/// Odd, with evenly mixed bits: 2⁶⁴ over the golden ratio (Knuth's multiplicative hash).
const MIXER: u64 = 0x9e37_79b9_7f4a_7c15;

/// A rolling hash of the latest readings. It takes each spell of one value with its length, so that
/// two logs of rare faults do not end alike merely because both end in zeros.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Fingerprint {
    hash: u64,
    reading: u64,
    repeats: u64,
}

impl Fingerprint {
    /// Gives whether the reading has changed.
    #[inline]
    fn add(&mut self, row: &Row) -> bool {
        let reading = row.number::<f64>(0).to_bits();
        if reading == self.reading {
            self.repeats = self.repeats.wrapping_add(1);
            return false;
        }
        let spell = (reading.swap_bytes() ^ reading).wrapping_add(self.repeats).wrapping_mul(MIXER);
        *self = Self { hash: (self.hash << BITS_PER_CHANGE) ^ spell, reading, repeats: 0 };
        true
    }
}

/// Looks through a log for the rows with which the earlier ones ended.
pub(crate) struct Overlap {
    sought: u64,
    found: u64,
    line: u64,
}

impl Overlap {
    pub(crate) fn with(earlier: Fingerprint) -> Self {
        Self { sought: earlier.hash, found: 0, line: 0 }
    }

    /// Adds a row to the fingerprint of all the rows so far.
    #[inline]
    pub(crate) fn add(&mut self, row: &Row, latest: &mut Fingerprint) {
        if latest.add(row) && latest.hash == self.sought {
            (self.found, self.line) = (self.found + 1, row.line);
        }
    }

    /// Rows that come more than once in the log itself are a signal that repeats, and no overlap.
    pub(crate) fn warning(&self, source: &str) -> Option<String> {
        (self.found == 1 && self.sought != 0).then(|| {
            format!(
                "{source}: the snapshot has learned the rows up to line {} already, so they now \
                 count twice. Resume on the later rows alone, or fit the whole log anew",
                self.line
            )
        })
    }
}

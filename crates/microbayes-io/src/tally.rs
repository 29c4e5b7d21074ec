//! Counts of the lines that were not used.

/// How many lines of one kind there were, and the first of them.
#[derive(Default)]
pub(crate) struct Count {
    lines: u64,
    first: u64,
}

impl Count {
    pub(crate) fn add(&mut self, line: u64) {
        if self.lines == 0 {
            self.first = line;
        }
        self.lines += 1;
    }

    fn note(&self, what: &str) -> Option<String> {
        match self.lines {
            0 => None,
            1 => Some(format!("line {} is left out: {what}", self.first)),
            lines => Some(format!("{lines} lines are left out, from line {}: {what}", self.first)),
        }
    }
}

/// What became of the lines below the header.
#[derive(Default)]
pub(crate) struct Tally {
    pub(crate) used: u64,
    pub(crate) missing: u64,
    pub(crate) unlabelled: Count,
    pub(crate) cut_short: Count,
    pub(crate) broken: Count,
    pub(crate) first_break: String,
    pub(crate) comments: Count,
    pub(crate) headers: Count,
    pub(crate) totals: Count,
}

impl Tally {
    #[inline]
    pub(crate) fn skipped(&self) -> u64 {
        self.missing + self.unlabelled.lines + self.cut_short.lines + self.broken.lines
    }

    pub(crate) fn notes(&self) -> impl Iterator<Item = String> {
        let notes = [
            self.unlabelled.note("no value for one of the chosen names"),
            self.cut_short.note("too few fields, at the start or the end of the capture"),
            self.broken.note(&self.first_break),
            self.comments.note("commented out"),
            self.headers.note("the header again"),
            self.totals.note("labelled as a total or an average"),
        ];
        notes.into_iter().flatten()
    }
}

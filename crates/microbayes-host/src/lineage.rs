//! What one run hands to the next, so that no reading is counted twice or on another scale.

use std::collections::{BTreeSet, HashMap};

use anyhow::{Result, ensure};
use microbayes::snapshot::Model as Id;
use microbayes_io::Column;

use crate::input::Input;
use crate::notes::History;
use crate::{Contents, Learner, Message, SnapshotFile, Start};

/// Two devices often end in the same state under these, as when neither has seen a fault.
const MODELS_OF_COUNTS: [Id; 3] = [Id::BERNOULLI, Id::CATEGORICAL, Id::POISSON];

fn history_in(file: &SnapshotFile) -> Result<History> {
    Ok(file.notes()?.unwrap_or_default())
}

/// Has `input` read as the snapshot's log was. Of a prior's, only the origin of time matters.
pub(crate) fn hand_on(start: &Start, input: &dyn Input) -> Result<()> {
    match start {
        Start::Fresh => {}
        Start::Resume(file) => input.inherit(history_in(file)?.reader),
        Start::Prior(file) => {
            let time_origin = history_in(file)?.reader.time_origin;
            input.inherit(microbayes_io::Options { time_origin, ..Default::default() });
        }
    }
    Ok(())
}

/// Refuses to resume a model of one column on another. A regression checks its own columns.
pub(crate) fn check_column(start: &Start, learner: &dyn Learner) -> Result<()> {
    let Start::Resume(file) = start else { return Ok(()) };
    let Contents::Streaming(saved) = crate::open(file)? else { return Ok(()) };
    // A column that was chosen by number, in a log with no header, could be any.
    let named = |name: &String| {
        name.strip_prefix("column ").is_none_or(|number| number.parse::<usize>().is_err())
    };
    let (saved, ours) = (saved.estimator.describe(), learner.describe());
    if let Some((theirs, ours)) = saved.column.filter(named).zip(ours.column.filter(named)) {
        let is_same =
            Column::number(&ours).is_named(&theirs) || Column::number(&theirs).is_named(&ours);
        ensure!(
            is_same || saved.assumptions.is_linear,
            "{} is of {theirs:?}, not {ours:?}. To start from it on another column, give it as a \
             --prior",
            file.name()
        );
    }
    Ok(())
}

/// The checksums of the snapshots that a merge of `files` holds.
///
/// It fails if one would count twice, or if their times have different origins.
pub(crate) fn parts_of(
    files: &[SnapshotFile],
    messages: &mut Vec<Message>,
) -> Result<BTreeSet<u64>> {
    let (mut holders, mut first_timed, mut alike) = (HashMap::new(), None, None);
    for file in files {
        let (History { mut parts, reader, .. }, name) = (history_in(file)?, file.name());
        parts.insert(file.checksum());
        for part in parts {
            let Some(other) = holders.insert(part, name) else { continue };
            let cause = format!("{other} and {name} hold the same state");
            ensure!(
                MODELS_OF_COUNTS.contains(&file.layout().model),
                "{cause}, so its readings would count twice. Leave one of them out"
            );
            alike.get_or_insert(format!("{cause}. If one is a copy, its readings count twice"));
        }
        if let Some(origin) = reader.time_origin {
            let (first, theirs) = first_timed.get_or_insert((name, origin.clone()));
            ensure!(
                origin == *theirs,
                "{name} counts time from {origin}, and {first} does not. Fit its log again with \
                 --time-origin {theirs}"
            );
        }
    }
    messages.extend(alike.map(Message::Warning));
    Ok(holders.into_keys().collect())
}

impl SnapshotFile {
    /// How its latest log was read.
    ///
    /// # Errors
    /// If its notes are not sound.
    pub fn reader(&self) -> Result<microbayes_io::Options> {
        Ok(history_in(self)?.reader)
    }

    /// Whether a merge made it.
    pub fn is_merged(&self) -> bool {
        history_in(self).is_ok_and(|history| !history.parts.is_empty())
    }
}

//! Which module opens which snapshots, and what can be done with any of them.

use anyhow::{Result, anyhow, bail};
use microbayes::snapshot::{Layout, Model};
use serde::Serialize;

use crate::mixture::Mixture;
use crate::notes::History;
use crate::{Estimator, Fit, Message, Precision, SnapshotFile};
use crate::{changepoint, conjugate, regression};

type Open = fn(&SnapshotFile) -> Result<Box<dyn Estimator>>;

/// The streaming estimators: the models that their snapshots name, and how to open one.
const REGISTRY: &[(&[Model], Open)] = &[
    (&[Model::REGRESSION], regression::open),
    (&regression::sums::MODELS, regression::sums::open),
    (&[Model::KALMAN], crate::state_space::open),
    (&conjugate::MODELS, conjugate::open),
    (&[Model::CHANGE_POINTS], changepoint::open),
];

/// What a snapshot holds.
pub enum Contents {
    /// An estimator that learns one row at a time.
    Streaming(Box<Fit>),
    /// A mixture.
    Mixture(Box<Mixture>),
    /// A state that means nothing without firmware's own code, such as a sampler's.
    Opaque(Outline),
}

/// What the header of a snapshot says.
#[derive(Clone, Debug, Serialize)]
pub struct Outline {
    /// The kind of estimator.
    pub model: String,
    /// Its float.
    pub precision: Precision,
    /// Its number of parameters.
    pub size: u16,
}

/// Restores what a snapshot holds, with its notes.
///
/// # Errors
/// If the state is impossible, or the notes do not match it.
pub fn open(file: &SnapshotFile) -> Result<Contents> {
    let Layout { model, size, .. } = file.layout();
    if let Some((_, open)) = REGISTRY.iter().find(|(models, _)| models.contains(&model)) {
        let (estimator, history) = (open(file)?, file.notes()?.unwrap_or_default());
        let fit = Fit { estimator, history, from_f64: None, source: file.name().to_owned() };
        return Ok(Contents::Streaming(Box::new(fit)));
    }
    Ok(match model {
        Model::MIXTURE | Model::MARKOV_MIXTURE => Contents::Mixture(Box::new(Mixture::open(file)?)),
        Model::NOTES => bail!("{}: it holds only notes, and no estimator", file.name()),
        _ => {
            let outline = Outline { model: model.to_string(), precision: file.precision(), size };
            Contents::Opaque(outline)
        }
    })
}

/// Pools what the estimators in some snapshots have learned. The prior that they share counts once.
///
/// # Errors
/// Unless they are of one model, float and prior, and do not forget.
pub fn merge(files: &[SnapshotFile], messages: &mut Vec<Message>) -> Result<Fit> {
    let [first, others @ ..] = files else { bail!("there is no snapshot to merge") };
    let (name, layout) = (first.name(), first.layout());
    // One log may have shown a label that another never did, and their labels are lined up later.
    let kind = |layout: Layout| match layout.model {
        Model::CATEGORICAL => Layout { size: 0, ..layout },
        _ => layout,
    };
    if let Some(odd) = others.iter().find(|other| kind(other.layout()) != kind(layout)) {
        bail!("{} holds {}, but {name} holds {layout}", odd.name(), odd.layout());
    }
    let Contents::Streaming(mut fit) = open(first)? else {
        bail!("{name} holds {}, which cannot be merged", layout.model)
    };
    fit.history = fit.history.merged(&History::default());
    for other in others {
        let merged = fit.estimator.merge(other, messages);
        merged.map_err(|cause| anyhow!("{name} and {}: {cause}", other.name()))?;
        fit.history = fit.history.merged(&other.notes()?.unwrap_or_default());
    }
    fit.history.parts = crate::lineage::parts_of(files, messages)?;
    Ok(*fit)
}

//! What the passes over a log need to know of how the states move.

use microbayes::state_space::{Belief, Mover, Transition};
use microbayes::{Result, Size, Supported};

/// How the states of a [`Log`](super::Log) move: by ready-made parts, or by matrices of your own.
#[expect(clippy::missing_errors_doc, reason = "those of the filter")]
pub trait Dynamics<const N: usize>: Sync + Sized
where
    Size<N>: Supported,
{
    /// What a log keeps of each step.
    type Step: PartialEq + Sync;

    /// The number of states in use.
    fn states(&self) -> usize;

    /// The drifts, in the order of the states.
    fn drifts(&self) -> Vec<f64>;

    /// The same dynamics with other drifts.
    #[must_use]
    fn with_drifts(&self, drifts: &[f64]) -> Self;

    /// Drifts at which the states take some tens of these `steps` to move by `noise_sd`, in readings that
    /// see this much of each state. `None` if the drifts as given are the only guess.
    fn guess(&self, steps: &[Self::Step], seen: &[f64], noise_sd: f64) -> Option<Vec<f64>>;

    /// The belief before the first step.
    fn start(&self) -> Result<Belief<f64, N>>;

    /// The filter's own step.
    fn advance(&self, belief: &mut Belief<f64, N>, step: &Self::Step) -> Result<()>;

    /// Writes a step out, for a pass that runs backward. `None` asks for what the start owes to drifts.
    fn write_out(&self, step: Option<&Self::Step>, entries: &mut Entries) -> Result<()>;
}

/// One of the independent noises that a step adds.
pub(super) struct Disturbance {
    /// The drift that it belongs to.
    pub(super) drift: usize,
    pub(super) variance: f64,
    /// Where in [`Entries::directions`] it says how far it moves each state.
    direction: std::ops::Range<usize>,
}

/// The entries of a step that are not zero.
#[derive(Default)]
pub struct Entries {
    /// Row, column and value in F - I.
    pub(super) change: Vec<(usize, usize, f64)>,
    pub(super) push: Vec<(usize, f64)>,
    disturbances: Vec<Disturbance>,
    directions: Vec<(usize, f64)>,
}

impl Entries {
    fn clear(&mut self) {
        self.change.clear();
        self.push.clear();
        self.disturbances.clear();
        self.directions.clear();
    }

    /// Adds a disturbance of the states from `at` on.
    pub(super) fn disturb(&mut self, drift: usize, variance: f64, at: usize, direction: &[f64]) {
        if variance > 0.0 {
            let first = self.directions.len();
            self.directions.extend(not_zero(at, direction));
            let direction = first..self.directions.len();
            self.disturbances.push(Disturbance { drift, variance, direction });
        }
    }

    pub(super) fn disturbances(&self) -> impl Iterator<Item = (&Disturbance, &[(usize, f64)])> {
        self.disturbances.iter().map(|each| (each, &self.directions[each.direction.clone()]))
    }

    /// Adds the change and the push of the states from `at` on.
    pub(super) fn shift<const K: usize>(&mut self, at: usize, transition: &Transition<f64, K>) {
        for (i, row) in (at..).zip(&transition.change) {
            self.change.extend(not_zero(at, row).map(|(j, entry)| (i, j, entry)));
        }
        self.push.extend(not_zero(at, &transition.push));
    }

    /// `vector` ← Fᵀ `vector`. `before` is room for a copy.
    pub(super) fn pull_back(&self, vector: &mut [f64], before: &mut Vec<f64>) {
        before.clear();
        before.extend_from_slice(vector);
        for &(i, j, entry) in &self.change {
            vector[j] += entry * before[i];
        }
    }
}

fn not_zero(at: usize, entries: &[f64]) -> impl Iterator<Item = (usize, f64)> {
    (at..).zip(entries.iter().copied()).filter(|&(_, entry)| entry != 0.0)
}

/// Takes down the step of a part whose noise all belongs to one drift.
pub(super) struct Recorder<'a> {
    pub(super) entries: &'a mut Entries,
    pub(super) at: usize,
    pub(super) drift: usize,
    /// A part with two drifts is taken down twice, and moves only once.
    pub(super) moves: bool,
}

impl Mover<f64> for Recorder<'_> {
    fn wander(&mut self, variance: f64) {
        self.entries.disturb(self.drift, variance, self.at, &[1.0]);
    }

    fn step<const K: usize>(&mut self, transition: &Transition<f64, K>) {
        if self.moves {
            self.entries.shift(self.at, transition);
        }
        for (variance, direction) in transition.noise.disturbances() {
            self.entries.disturb(self.drift, variance, self.at, &direction);
        }
    }
}

/// Writes steps out one after another. Most logs repeat one step, which is then written only once.
pub(super) struct Steps<'a, S> {
    last: Option<&'a S>,
    entries: Entries,
}

impl<'a, S: PartialEq> Steps<'a, S> {
    pub(super) fn new() -> Self {
        Self { last: None, entries: Entries::default() }
    }

    pub(super) fn entries<const N: usize>(
        &mut self,
        dynamics: &impl Dynamics<N, Step = S>,
        step: Option<&'a S>,
    ) -> Result<&Entries>
    where
        Size<N>: Supported,
    {
        if step.is_none() || std::mem::replace(&mut self.last, step) != step {
            self.entries.clear();
            dynamics.write_out(step, &mut self.entries)?;
        }
        Ok(&self.entries)
    }
}

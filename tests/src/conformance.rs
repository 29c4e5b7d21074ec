//! What every estimator must do, whatever its model. Each method checks one trait, and they chain.
//!
//! States are compared by what they predict, which is all that a caller can see of them.

use std::borrow::Borrow;
use std::fmt::Debug;

use microbayes::estimator::{
    Advances, Estimator, Evidence, Learns, Merges, Online, Persistent, Precisions, Repeats, Scores,
};
use microbayes::snapshot::Snapshot;
use microbayes::{Error, Real};

use crate::snapshot_suite::{self, saved};

/// The readings that each check learns from.
const ROWS: u32 = 60;

/// An estimator, and readings to try it on.
pub struct Suite<'a, E, I, R> {
    /// A sound configuration, with a proper prior.
    pub config: E,
    /// The input and the reading of a row, by its number.
    pub row: &'a dyn Fn(u32) -> (I, R),
}

impl<T: Real, E, I, R: Copy> Suite<'_, E, I, R>
where
    E: Estimator<Scalar = T, State: Clone + PartialEq> + Learns<R> + Scores<R> + Persistent,
    E: Clone + PartialEq,
    I: Borrow<E::Input>,
{
    fn learn(&self, estimator: &mut Online<E>, row: u32) {
        let (input, reading) = (self.row)(row);
        // An estimator may refuse a sound reading as a glitch, and nothing else.
        let refusal = estimator.update(input.borrow(), reading).err();
        assert!(matches!(refusal, None | Some(Error::Outlier)), "row {row}: {refusal:?}");
    }

    fn after(&self, rows: impl Iterator<Item = u32>) -> Online<E> {
        let mut estimator = Online::start(self.config.clone()).expect("a sound configuration");
        rows.for_each(|row| self.learn(&mut estimator, row));
        estimator
    }

    fn score(&self, estimator: &Online<E>, row: u32) -> f64 {
        let (input, reading) = (self.row)(row);
        let score =
            estimator.ask(|config, state| config.ln_predictive(state, input.borrow(), reading));
        score.expect("a proper prior has a prediction").to_f64()
    }

    /// Each of the [`ROWS`] readings may have rounded the state by a few last places.
    #[track_caller]
    fn assert_close(&self, ours: &Online<E>, theirs: &Online<E>) {
        for row in ROWS..ROWS + 8 {
            let [ours, theirs] = [ours, theirs].map(|estimator| self.score(estimator, row));
            let allowed = 8.0 * f64::from(ROWS) * T::EPSILON.to_f64() * (1.0 + ours.abs());
            assert!((ours - theirs).abs() <= allowed, "row {row}: {ours} against {theirs}");
        }
    }

    /// Readings are counted, a restart forgets them, and a deferred check changes no answer.
    pub fn counts(&self) -> &Self {
        let (mut started, mut deferred) =
            (self.after(0..0), Online::unchecked(self.config.clone()));
        for row in 0..ROWS {
            assert!(started == deferred && saved(&started) == saved(&deferred), "row {row}");
            assert_eq!(self.score(&started, row), self.score(&deferred, row));
            assert_eq!(started.count(), u64::from(row));
            self.learn(&mut started, row);
            self.learn(&mut deferred, row);
        }
        assert_ne!(
            self.score(&started, 0),
            self.score(&self.after(0..0), 0),
            "nothing was learned"
        );
        started.restart().unwrap();
        assert!(started == self.after(0..0));
        self
    }

    /// Each `bad` row is refused at any point, with nothing changed. An `impossible` configuration
    /// is refused at the start or, if its check was deferred, at every use.
    pub fn refuses(&self, bad: &[(I, R)], impossible: E) -> &Self {
        for rows in [0, 1, 2, ROWS] {
            let mut estimator = self.after(0..rows);
            for (index, (input, reading)) in bad.iter().enumerate() {
                assert!(estimator.update(input.borrow(), *reading).is_err(), "bad row {index}");
                let untouched = self.after(0..rows);
                assert!(estimator == untouched && saved(&estimator) == saved(&untouched));
            }
        }
        let error = Online::<E>::start(impossible.clone()).err();
        assert!(error.is_some(), "an impossible configuration starts");
        let (mut deferred, (input, reading)) = (Online::<E>::unchecked(impossible), (self.row)(0));
        for _ in 0..2 {
            assert_eq!(deferred.update(input.borrow(), reading).err(), error);
            assert_eq!(deferred.predict(input.borrow()).err(), error);
        }
        assert!(deferred.restore(&saved(&self.after(0..1))).is_err() && deferred.count() == 0);
        self
    }

    /// The [snapshot suite](snapshot_suite::check).
    #[track_caller]
    pub fn saves(&self, pinned: (usize, u32)) -> &Self {
        let step = |estimator: &mut Online<E>, row| {
            self.learn(estimator, row);
            self.score(estimator, row + 1)
        };
        snapshot_suite::check(|| Online::unchecked(self.config.clone()), step, pinned);
        self
    }

    /// The evidence is the product of the one-step predictions.
    pub fn has_evidence(&self) -> &Self
    where
        E: Evidence,
    {
        let scores = (0..ROWS).map(|row| self.score(&self.after(0..row), row));
        let (sum, size) = scores.fold((0.0, 0.0), |(sum, size), s| (sum + s, size + 1.0 + s.abs()));
        let evidence = self.after(0..ROWS).ln_evidence().unwrap().to_f64();
        let allowed = f64::from(ROWS) * T::EPSILON.to_f64() * size;
        assert!((evidence - sum).abs() <= allowed, "{evidence} against {sum}");
        self
    }

    /// Two parts merge to the whole, and an estimator under an `other` prior is refused.
    pub fn merges(&self, other: E) -> &Self
    where
        E: Merges,
    {
        for split in [0, 1, ROWS / 2, ROWS] {
            let mut merged = self.after(0..split);
            merged.merge(&self.after(split..ROWS)).unwrap();
            assert_eq!(merged.count(), u64::from(ROWS));
            self.assert_close(&merged, &self.after(0..ROWS));
        }
        let mut estimator = self.after(0..ROWS);
        assert_eq!(estimator.merge(&Online::<E>::unchecked(other)), Err(Error::PriorsDiffer));
        assert!(estimator == self.after(0..ROWS));
        self
    }

    /// Time is not a reading, and two spells of it equal one as long. It must change the prediction.
    pub fn advances(&self, spell: E::Elapsed, twice_as_long: E::Elapsed) -> &Self
    where
        E: Advances<Elapsed: Copy + Debug>,
    {
        let [mut twice, mut once] = [(); 2].map(|()| self.after(0..ROWS));
        assert_eq!([twice.advance(spell), twice.advance(spell)], [Ok(()); 2]);
        once.advance(twice_as_long).unwrap();
        self.assert_close(&twice, &once);
        assert_ne!(self.score(&once, ROWS), self.score(&self.after(0..ROWS), ROWS));
        assert_eq!(once.count(), u64::from(ROWS));
        self
    }

    /// A weight of 3 is the reading three times.
    pub fn repeats(&self) -> &Self
    where
        E: Repeats<R>,
    {
        let weighted = self.weighted(T::of(3.0), E::update_repeated);
        self.assert_close(&weighted, &self.after((0..ROWS).flat_map(|row| [row; 3])));
        self
    }

    /// Under known noise, a reading of three times the precision is worth three readings.
    pub fn takes_precisions(&self) -> &Self
    where
        E: Precisions<R>,
    {
        let weighted = self.weighted(T::of(3.0), E::update_with_precision);
        self.assert_close(&weighted, &self.after((0..ROWS).flat_map(|row| [row; 3])));
        self
    }

    fn weighted(
        &self,
        weight: T,
        update: impl Fn(&E, &mut E::State, &E::Input, R, T) -> microbayes::Result<E::Outcome>,
    ) -> Online<E> {
        let mut estimator = self.after(0..0);
        for (input, reading) in (0..ROWS).map(self.row) {
            for (weight, is_taken) in [(-T::ONE, false), (T::of(f64::NAN), false), (weight, true)] {
                let outcome = estimator
                    .learn(|config, state| update(config, state, input.borrow(), reading, weight));
                assert_eq!(outcome.is_ok(), is_taken, "a weight of {weight}");
            }
        }
        estimator
    }
}

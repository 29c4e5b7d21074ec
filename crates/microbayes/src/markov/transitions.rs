//! How states follow each other, and what any length of time does to their probabilities.

use crate::entries::{add_multiple, at, build, entry, first, set};
use crate::{Real, Result, check};

/// The most states that a model can have.
pub const MAX_STATES: usize = 32;

/// How far from 1 a row of probabilities may sum: enough for three printed decimals.
const ROW_SUM_TOLERANCE: f64 = 0.005;

/// The series for exp(Qt) is used up to this many of the shortest dwell time. There its terms fall
/// fast, and do not cancel.
const SERIES_REACH: f64 = 0.25;

/// With that reach, the terms are under `f64`'s rounding by this order.
const SERIES_ORDER: u32 = 16;

/// A time is cut to this many doublings of a step. Any chain that the float can tell from a
/// stationary one has settled by then.
const DOUBLINGS: u32 = 64;

type Matrix<T, const K: usize> = [[T; K]; K];

/// How `K` hidden states follow each other. It is checked when a filter starts.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[doc(alias = "transition matrix")]
pub struct Transitions<T, const K: usize> {
    /// With dwell times, those are on the diagonal, and the weights of the jumps are off it.
    pub(super) matrix: Matrix<T, K>,
    pub(super) has_dwell_times: bool,
    pub(super) initial: [T; K],
    /// The states in use. A snapshot may have fewer than `K`, and the rest then have no probability.
    pub(super) states: usize,
}

impl<T: Real, const K: usize> Transitions<T, K> {
    /// `probabilities[i][j]` is that of state j one reading after state i, so each row sums to 1.
    /// Time is then counted in readings.
    pub const fn per_reading(probabilities: [[T; K]; K]) -> Self {
        const { assert!(K >= 1 && K <= MAX_STATES, "a model has 1 to 32 states") };
        Self { matrix: probabilities, has_dwell_times: false, initial: [T::ONE; K], states: K }
    }

    /// Each state lasts this long on average, in any unit of time, and then gives way to any other
    /// alike. One that never ends has an infinite time.
    #[doc(alias = "continuous time", alias = "sojourn time")]
    pub const fn dwell_times(times: [T; K]) -> Self {
        Self::dwell_times_and_jumps(times, [[T::ONE; K]; K])
    }

    /// As [`dwell_times`](Self::dwell_times), where state i gives way to j in proportion to
    /// `jumps[i][j]`. The diagonal is not read.
    pub const fn dwell_times_and_jumps(times: [T; K], mut jumps: [[T; K]; K]) -> Self {
        let mut state = 0;
        while state < K {
            jumps[state][state] = times[state];
            state += 1;
        }
        Self { has_dwell_times: true, ..Self::per_reading(jumps) }
    }

    /// The states at the first reading are in proportion to `weights`. By default they are even.
    #[must_use]
    pub const fn starting(self, weights: [T; K]) -> Self {
        Self { initial: weights, ..self }
    }

    /// Uses only the first `states`, for a number that is chosen at run time. It gives the same bits
    /// and snapshots as a model of exactly that size.
    #[must_use]
    pub fn truncated(self, states: usize) -> Self {
        let kept = |row: &[T; K]| build(|state| at(first(row, states), state));
        let mut matrix = self.matrix.each_ref().map(kept);
        matrix.iter_mut().skip(states).for_each(|row| *row = [T::ZERO; K]);
        Self { matrix, initial: kept(&self.initial), states, ..self }
    }

    /// The number of states in use.
    pub const fn states(&self) -> usize {
        self.states
    }

    /// The probabilities as they were given, or else the jumps with the dwell times on the diagonal.
    pub const fn matrix(&self) -> &[[T; K]; K] {
        &self.matrix
    }

    /// Whether it was given by dwell times, and not per reading.
    pub const fn has_dwell_times(&self) -> bool {
        self.has_dwell_times
    }

    /// The weights of the states at the first reading, as they were given.
    pub const fn starting_weights(&self) -> &[T; K] {
        &self.initial
    }

    /// The probability of each state at the first reading.
    pub fn initial(&self) -> [T; K] {
        normalised(self.initial)
    }

    /// The probability of each state, by columns, at `elapsed` after each state, by rows.
    ///
    /// # Errors
    /// For impossible transitions, or a time that is negative or not finite.
    pub fn over(&self, elapsed: T) -> Result<[[T; K]; K]> {
        self.check()?;
        check::non_negative(elapsed, "the elapsed time")?;
        Ok(self.each_row(|certain| normalised(self.evolve(certain, elapsed))))
    }

    pub(super) fn check(&self) -> Result<()> {
        check::require((1..=K).contains(&self.states), "the states", "from 1 to their room")?;
        for &weight in &self.initial {
            check::amount(weight, "a state's starting weight")?;
        }
        check::spread(sum(&self.initial), "the sum of the starting weights")?;
        let mut rows = first(&self.matrix, self.states).iter().enumerate();
        rows.try_for_each(|(state, row)| self.check_row(state, *row))
    }

    fn check_row(&self, state: usize, mut row: [T; K]) -> Result<()> {
        let dwell_time = at(&row, state);
        if self.has_dwell_times {
            set(&mut row, state, T::ZERO);
        }
        row.iter().try_for_each(|&weight| check::amount(weight, "a transition").map(drop))?;
        if !self.has_dwell_times {
            let sums_to_one = (sum(&row) - T::ONE).abs() <= T::of(ROW_SUM_TOLERANCE);
            return check::require(sums_to_one, "the sum of each row of transitions", "1");
        }
        if dwell_time != T::INFINITY {
            check::spread(dwell_time, "a dwell time")?;
            check::spread(sum(&row), "the sum of a state's jumps")?;
        }
        Ok(())
    }

    /// The probabilities after `elapsed`, which is finite and not negative. They sum to 1 only as
    /// nearly as the rows of the transitions do.
    #[inline(always)]
    pub(super) fn evolve(&self, now: [T; K], elapsed: T) -> [T; K] {
        if self.has_dwell_times {
            self.evolve_in_time(now, elapsed)
        } else if elapsed == T::ONE {
            times(&now, &self.matrix)
        } else {
            self.evolve_in_steps(now, elapsed)
        }
    }

    /// Whole steps go by repeated squaring. A share of a step is the chance that one more is taken.
    #[inline(never)]
    fn evolve_in_steps(&self, now: [T; K], elapsed: T) -> [T; K] {
        let (share, next) = (elapsed - elapsed.floor(), times(&now, &self.matrix));
        let mut now = build(|state| (T::ONE - share) * at(&now, state) + share * at(&next, state));
        let (mut power, mut steps) = (self.matrix, elapsed.to_u64());
        while steps > 0 {
            if steps % 2 == 1 {
                now = times(&now, &power);
            }
            steps /= 2;
            if steps > 0 {
                power = squared(&power);
            }
        }
        now
    }

    /// p exp(Qt), where Q holds the rates of the jumps. A long time is halved until the series
    /// reaches it, and the matrix for that is squared back up (Moler and Van Loan 2003).
    #[inline(never)]
    fn evolve_in_time(&self, now: [T; K], elapsed: T) -> [T; K] {
        let dwell_times = (0..K).take(self.states).map(|state| entry(&self.matrix, state, state));
        let reach = T::of(SERIES_REACH) * dwell_times.fold(T::MAX, T::lesser);
        if elapsed <= reach {
            return self.series(now, elapsed);
        }
        let (mut step, mut doublings) = (elapsed, 0);
        while step > reach && doublings < DOUBLINGS {
            (step, doublings) = (T::HALF * step, doublings + 1);
        }
        let short = self.each_row(|certain| self.series(certain, step.lesser(reach)));
        times(&now, &(0..doublings).fold(short, |power, _| squared(&power)))
    }

    /// p Σ (Qt)ⁿ / n!, until a term changes nothing.
    fn series(&self, now: [T; K], elapsed: T) -> [T; K] {
        let mut rates = [[T::ZERO; K]; K];
        for (state, (rates, row)) in rates.iter_mut().zip(&self.matrix).enumerate() {
            *rates = *row;
            set(rates, state, T::ZERO);
            let jumps = sum(rates);
            if jumps > T::ZERO {
                let leaving = elapsed / at(row, state);
                let per_weight = leaving / jumps;
                *rates = rates.map(|weight| weight * per_weight);
                set(rates, state, -leaving);
            }
        }
        let (mut total, mut term) = (now, now);
        for order in 1..=SERIES_ORDER {
            let (before, per_order) = (total, T::ONE / T::from_u32(order));
            term = times(&term, &rates).map(|entry| entry * per_order);
            total = build(|state| at(&total, state) + at(&term, state));
            if total == before {
                break;
            }
        }
        total.map(|probability| T::ZERO.greater(probability))
    }

    /// What `evolve` makes of being certain of each state in use.
    fn each_row(&self, evolve: impl Fn([T; K]) -> [T; K]) -> Matrix<T, K> {
        let mut rows = [[T::ZERO; K]; K];
        for (state, row) in rows.iter_mut().enumerate().take(self.states) {
            set(row, state, T::ONE);
            *row = evolve(*row);
        }
        rows
    }
}

#[inline(always)]
pub(super) fn sum<T: Real, const K: usize>(values: &[T; K]) -> T {
    values.iter().copied().reduce(|sum, value| sum + value).unwrap_or(T::ZERO)
}

/// Scaled to sum to 1, unless all are zero.
#[inline(always)]
pub(super) fn normalised<T: Real, const K: usize>(weights: [T; K]) -> [T; K] {
    let per_total = T::ONE / sum(&weights).greater(T::MIN_POSITIVE);
    build(|state| at(&weights, state).times(per_total))
}

#[inline(always)]
fn times<T: Real, const K: usize>(row: &[T; K], matrix: &Matrix<T, K>) -> [T; K] {
    let mut product = [T::ZERO; K];
    for (&weight, row) in row.iter().zip(matrix) {
        add_multiple(&mut product, weight, row);
    }
    product
}

/// Each row is scaled back to 1, since squaring would double its rounding every time.
fn squared<T: Real, const K: usize>(matrix: &Matrix<T, K>) -> Matrix<T, K> {
    matrix.each_ref().map(|row| normalised(times(row, matrix)))
}

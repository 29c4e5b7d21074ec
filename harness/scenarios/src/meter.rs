//! Measures an operation's instructions and stack on a board.

use core::cell::Cell;
use core::hint::black_box;

use microbayes::Real;

use crate::{Outcome, Report};

/// What a board can measure.
#[derive(Clone, Copy)]
pub struct Instruments {
    /// Starts the clock from zero.
    pub start: fn(),
    /// The clock's ticks since then.
    pub stop: fn() -> u32,
    /// Runs 1,000 instructions.
    pub thousand_nops: fn(),
    /// Paints this many bytes of the free stack.
    pub paint: fn(usize),
    /// How many of that many bytes have been used since.
    pub used: fn(usize) -> usize,
}

/// An operation to measure.
#[derive(Clone, Copy, Debug)]
pub struct Operation {
    /// Its name in the cost table.
    pub name: &'static str,
    /// The size of the state that it changes.
    pub state_bytes: usize,
    /// Calls that count toward the worst case, but not toward the mean.
    pub warm_up: u32,
    /// Calls over which the mean is taken.
    pub runs: u32,
}

/// What was measured.
#[derive(Clone, Copy, Debug)]
pub struct Cost {
    /// What was called.
    pub operation: Operation,
    /// What follows its name in the table: "/f64", or nothing.
    pub suffix: &'static str,
    /// The instructions of all its runs together, call and return included.
    pub instructions: u64,
    /// The instructions of its worst call.
    pub worst: u64,
    /// The most stack that a call used.
    pub stack_bytes: usize,
    /// The address of its function, from which the runner finds its flash.
    pub address: usize,
}

/// Measures operations.
pub struct Meter<'a> {
    instruments: Instruments,
    sink: &'a dyn Fn(Cost),
    report: Report<'a>,
    suffix: &'static str,
}

/// The stack that preparing an input may use. It is painted again before each call.
const SHALLOW: usize = 768;
const DEEP: usize = 12 * 1024;

impl<'a> Meter<'a> {
    /// A meter that hands each cost to `sink`, and a sampler's draws to `report`.
    pub fn new(instruments: Instruments, sink: &'a dyn Fn(Cost), report: Report<'a>) -> Self {
        Self { instruments, sink, report, suffix: "" }
    }

    /// The meter for operations in the float `T`. In `f64` it ends their names with "/f64".
    #[must_use]
    pub fn of<T: Real>(&self) -> Self {
        Self {
            report: self.report.clone(),
            suffix: if T::BITS == 64 { "/f64" } else { "" },
            ..*self
        }
    }

    /// Makes one row of all that `cases` measures: the largest mean, worst call and stack among them.
    /// They must measure one function.
    ///
    /// # Errors
    /// Those of `cases`.
    pub fn hardest(&mut self, cases: impl FnOnce(&mut Meter) -> Outcome) -> Outcome {
        let hardest = Cell::new(None::<Cost>);
        let keep = |new: Cost| {
            let old = hardest.get().unwrap_or(new);
            let mean = |cost: Cost| cost.instructions.checked_div(cost.operation.runs.into());
            hardest.set(Some(Cost {
                worst: old.worst.max(new.worst),
                stack_bytes: old.stack_bytes.max(new.stack_bytes),
                ..if mean(new) > mean(old) { new } else { old }
            }));
        };
        cases(&mut Meter { sink: &keep, report: self.report.clone(), ..*self })?;
        hardest.get().into_iter().for_each(self.sink);
        Ok(())
    }

    /// Calls `call` on `state` again and again, never inlined, with `input(0)`, `input(1)`, ...
    pub fn measure<S, I, O>(
        &mut self,
        operation: Operation,
        state: &mut S,
        input: impl FnMut(u32) -> I,
        call: fn(&mut S, &I) -> O,
    ) {
        self.measure_draws(operation, state, input, call, |_, _, _| ());
    }

    /// As [`measure`](Self::measure), and after each run `draw` may give [`Report::draw`] a draw.
    /// The runner then adds the effective sample size per million instructions.
    #[inline(never)]
    pub fn measure_draws<S, I, O>(
        &mut self,
        operation: Operation,
        state: &mut S,
        mut input: impl FnMut(u32) -> I,
        call: fn(&mut S, &I) -> O,
        mut draw: impl FnMut(&S, &O, &mut Report),
    ) {
        let Instruments { paint, used, .. } = self.instruments;
        paint(SHALLOW);
        let (idle, ()) = self.time(&mut (), &(), |(), ()| ());
        let own_stack = used(SHALLOW);
        // `idle` holds an empty call, which belongs in the count.
        let eight_calls = self.time_eight_calls(|| ());
        let per_8000 = self.time_eight_calls(self.instruments.thousand_nops) - eight_calls;
        let instructions = |ticks: u64, calls: u32| {
            ((8 * ticks + u64::from(calls) * eight_calls) * 1000 + per_8000 / 2) / per_8000
        };

        let (mut total, mut worst, mut stack) = (0, 0, 0);
        paint(DEEP);
        for index in 0..operation.warm_up + operation.runs {
            let input = input(index);
            paint(SHALLOW);
            let (ticks, output) = self.time(state, &input, call);
            stack = used(SHALLOW).max(stack);
            let ticks = u64::from(ticks.saturating_sub(idle));
            worst = ticks.max(worst);
            if index >= operation.warm_up {
                total += ticks;
                draw(state, &output, &mut self.report);
            }
        }
        let deep = used(DEEP);
        (self.sink)(Cost {
            operation,
            suffix: self.suffix,
            instructions: instructions(total, operation.runs),
            worst: instructions(worst, 1),
            stack_bytes: if deep >= SHALLOW { deep } else { stack }.saturating_sub(own_stack),
            address: call as usize,
        });
    }

    /// The ticks of eight calls, as the difference between ten and two.
    #[inline(never)]
    fn time_eight_calls(&self, function: fn()) -> u64 {
        let (two, ()) = self.time(&mut (), &function, |(), f| (0..2).for_each(|_| f()));
        let (ten, ()) = self.time(&mut (), &function, |(), f| (0..10).for_each(|_| f()));
        u64::from(ten - two)
    }

    #[inline(never)]
    fn time<S, I, O>(&self, state: &mut S, input: &I, call: fn(&mut S, &I) -> O) -> (u32, O) {
        let Instruments { start, stop, .. } = self.instruments;
        let (state, input, call) = black_box((state, input, call));
        start();
        let output = call(state, input);
        (stop(), output)
    }
}

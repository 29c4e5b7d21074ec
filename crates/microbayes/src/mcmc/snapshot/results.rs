//! Summaries and traces in snapshots, so that a long run loses nothing to a reboot.

use microbayes_math::packed::{self, Size, Supported, triangle_len};

use super::Stored;
use crate::Real;
use crate::mcmc::series::{LEVELS, Level, Series};
use crate::mcmc::{Summary, Trace};
use crate::snapshot::{
    self, FromSnapshot, Layout, Model, Reader, Result, Snapshot, Writer, serde_by_snapshot,
};

const WHAT: &str = "a sum of draws";

impl<T: Real> Series<T> {
    fn write(&self, out: &mut impl Writer) {
        out.floats(&[self.origin, self.last]);
        self.changes.write(out);
        out.floats(&self.checkpoints);
        for level in &self.levels {
            out.floats(&[level.filling, level.mean, level.squares]);
        }
        out.flag(self.is_indicator);
        out.float(self.concentration);
    }

    fn read(input: &mut impl Reader, count: u64) -> Result<Self> {
        let (origin, last, changes) =
            (input.finite(WHAT)?, input.finite(WHAT)?, input.narrow(WHAT)?);
        let mut series = Self { origin, last, changes, ..Self::EMPTY };
        input.fill_finite(&mut series.checkpoints, WHAT)?;
        for level in &mut series.levels {
            let (filling, mean) = (input.finite(WHAT)?, input.finite(WHAT)?);
            *level = Level { filling, mean, squares: input.non_negative(WHAT)? };
        }
        (series.is_indicator, series.concentration) = if input.format() == 1 {
            // Format 1 kept no kurtosis, so its draws count as normal.
            (last == T::ZERO || last == T::ONE, T::of(3.0) / T::from_u64(count.max(3)))
        } else {
            (input.flag(WHAT)?, input.finite(WHAT)?)
        };
        Ok(series)
    }
}

impl<T: Real, const D: usize> Snapshot for Summary<T, D>
where
    Size<D>: Supported,
{
    const MAX_BYTES: usize =
        snapshot::max_bytes::<T>(2 * triangle_len(D) + D * (8 + 3 * LEVELS), 1 + 2 * D);

    fn layout(&self) -> Layout {
        Self::LAYOUT
    }

    fn write_settings(&self, _: &mut impl Writer) {}

    fn write_state(&self, out: &mut impl Writer) {
        self.count.write(out);
        for (&mean, series) in self.means.iter().zip(&self.series) {
            out.sum(mean);
            series.write(out);
        }
        out.floats(self.scatter[0].as_ref());
        out.floats(self.scatter[1].as_ref());
    }

    fn read_state(&mut self, input: &mut impl Reader) -> Result<()> {
        let count = input.integer()?;
        input.store(&mut self.count, count);
        for (mean, series) in self.means.iter_mut().zip(&mut self.series) {
            let saved = (input.sum(WHAT)?, Series::read(input, count)?);
            input.store(mean, saved.0);
            input.store(series, saved.1);
        }
        for row in 0..D {
            if let Some((squares, products)) =
                packed::row_mut(self.scatter[0].as_mut(), row).split_last_mut()
            {
                input.store_finite(products, WHAT)?;
                let saved = input.non_negative(WHAT)?;
                input.store(squares, saved);
            }
        }
        input.store_finite(self.scatter[1].as_mut(), WHAT)
    }
}

impl<T: Real, const D: usize> FromSnapshot for Summary<T, D>
where
    Size<D>: Supported,
{
    const LAYOUT: Layout = Layout::new::<T>(Model::SUMMARY, D);

    fn read_settings(_: &mut impl Reader) -> Result<Self> {
        Ok(Self::new())
    }
}

serde_by_snapshot!([T: Real, const D: usize] Summary<T, D> where Size<D>: Supported);

impl<T: Real, const D: usize, const N: usize> Snapshot for Trace<T, D, N> {
    const MAX_BYTES: usize = snapshot::max_bytes::<T>(N * D, 1);

    fn layout(&self) -> Layout {
        Self::LAYOUT
    }

    fn write_settings(&self, _: &mut impl Writer) {}

    fn write_state(&self, out: &mut impl Writer) {
        self.count.write(out);
        out.floats(self.draws.as_flattened());
    }

    fn read_state(&mut self, input: &mut impl Reader) -> Result<()> {
        // The count fixes the stride, and how many draws are kept.
        let count = input.integer()?;
        let (mut kept, mut stride) = (count, 1_u64);
        while kept > N as u64 {
            (kept, stride) = (kept.div_ceil(2), stride.wrapping_mul(2));
        }
        if input.is_storing() {
            (self.count, self.stride) = (count, stride);
            self.draws.clear();
        }
        for _ in 0..kept {
            let mut draw = [T::ZERO; D];
            input.fill_finite(&mut draw, "a draw")?;
            let fits = !input.is_storing() || self.draws.push(draw).is_ok();
            input.require(fits, "the number of draws")?;
        }
        Ok(())
    }
}

impl<T: Real, const D: usize, const N: usize> FromSnapshot for Trace<T, D, N> {
    const LAYOUT: Layout = Layout::new::<T>(Model::TRACE, D).with_parts(N);

    fn read_settings(_: &mut impl Reader) -> Result<Self> {
        Ok(Self::new())
    }
}

serde_by_snapshot!([T: Real, const D: usize, const N: usize] Trace<T, D, N>);

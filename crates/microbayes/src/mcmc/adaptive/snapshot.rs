//! The adaptive kernel in a snapshot, in warm-up or after it.

use core::slice::from_mut;

use microbayes_math::packed::{self, Size, Supported, triangle_len};

use super::Adaptive;
use super::checks::Checks;
use super::hop::Hop;
use crate::Real;
use crate::mcmc::snapshot::Stored;
use crate::snapshot::{Model, Reader, Result, Working, Writer, field_bytes};

const WHAT: &str = "the sampler's tuning";

/// All but the proposal's fit. Without it, a short warm-up starts from that fit.
const fn warm_up_part(size: usize) -> Working {
    Working::new(1, 2 * triangle_len(size) + 3 * size + 4, 15 + size)
}

/// The checks under way. Without it, they start again after a short warm-up.
const fn checks_part(size: usize) -> Working {
    Working::new(1, 2 * size + 4, 3)
}

impl<T: Real, const D: usize> Checks<T, D>
where
    Size<D>: Supported,
{
    const MAX_BYTES: usize =
        field_bytes::<T>(3 * D + 5, 0) + Working::HEAD_BYTES + <(u32, [u8; 3])>::MAX_BYTES;

    fn write(&self, out: &mut impl Writer) {
        out.flag(self.found.is_some());
        if let Some(hop) = &self.found {
            out.floats(&hop.centre);
            out.float(hop.ln_scale);
        }
        out.working(checks_part(D));
        out.floats(&self.start);
        out.floats(&self.scout);
        out.floats(&[self.typical, self.reach, self.height, self.stride]);
        (self.steps, self.stage, self.coarse_probes).write(out);
    }

    /// Format 1 had no checks. A chain of that format makes them when its next warm-up ends.
    fn read(input: &mut impl Reader) -> Result<Self> {
        let mut checks = Self::IDLE;
        if input.format() == 1 {
            return Ok(checks);
        }
        if input.flag(WHAT)? {
            let mut centre = [T::ZERO; D];
            input.fill_finite(&mut centre, WHAT)?;
            checks.found = Some(Hop { centre, ln_scale: input.finite(WHAT)? });
        }
        if input.working::<T>(checks_part(D))? {
            let mut floats = [T::ZERO; 4];
            for floats in [&mut checks.start[..], &mut checks.scout, &mut floats] {
                input.fill_finite(floats, WHAT)?;
            }
            [checks.typical, checks.reach, checks.height, checks.stride] = floats;
            (checks.steps, checks.stage, checks.coarse_probes) =
                (input.narrow(WHAT)?, input.narrow(WHAT)?, input.narrow(WHAT)?);
        }
        Ok(checks)
    }
}

impl<T: Real, const D: usize> Stored for Adaptive<T, D>
where
    Size<D>: Supported,
{
    const MAX_BYTES: usize = field_bytes::<T>(3 * triangle_len(D) + 4 * D + 5, 0)
        + Checks::<T, D>::MAX_BYTES
        + Working::HEAD_BYTES
        + <([u32; 9], [u8; 6], [i8; D])>::MAX_BYTES;
    const MODEL: Model = Model::ADAPTIVE_METROPOLIS;

    fn write(&self, out: &mut impl Writer) {
        let Self { tuning, turn, phase, warm_up, checks } = self;
        let window = &warm_up.window;
        out.floats(tuning.whitening.factor.as_ref());
        out.float(tuning.walk_scale);
        out.floats(&tuning.whitening.centre);
        checks.write(out);
        out.working(warm_up_part(D));
        out.floats(&warm_up.strides);
        out.floats(&window.mean);
        out.floats(window.scatter.as_ref());
        out.floats(&[warm_up.highest, warm_up.highest_before]);
        let quadratic_fit = &window.quadratic_fit;
        for floats in [
            &quadratic_fit.linear,
            quadratic_fit.quadratic.as_ref(),
            &[quadratic_fit.mean, quadratic_fit.squares],
        ] {
            out.floats(floats);
        }
        quadratic_fit.count.write(out);
        [warm_up.limit, warm_up.steps, warm_up.window_length, window.steps].write(out);
        [window.jumps, window.jumps_accepted, window.walks, window.local_accepted].write(out);
        [tuning.jumps_a_round, warm_up.close_windows, warm_up.axis, *turn].write(out);
        (warm_up.streaks, window.overflowed, *phase).write(out);
    }

    fn read(&mut self, input: &mut impl Reader) -> Result<()> {
        let Self { tuning, turn, phase, warm_up, checks } = self;
        let window = &mut warm_up.window;
        for row in 0..D {
            let row = packed::row_mut(tuning.whitening.factor.as_mut(), row);
            if let Some((diagonal, left)) = row.split_last_mut() {
                input.store_finite(left, WHAT)?;
                store_positive(input, diagonal)?;
            }
        }
        store_positive(input, &mut tuning.walk_scale)?;
        input.store_finite(&mut tuning.whitening.centre, WHAT)?;
        let saved = Checks::read(input)?;
        input.store(checks, saved);
        if !input.working::<T>(warm_up_part(D))? {
            if input.is_storing() {
                self.retune();
            }
            return Ok(());
        }
        for floats in [
            &mut warm_up.strides,
            &mut window.mean,
            window.scatter.as_mut(),
            from_mut(&mut warm_up.highest),
            from_mut(&mut warm_up.highest_before),
            &mut window.quadratic_fit.linear,
            window.quadratic_fit.quadratic.as_mut(),
            from_mut(&mut window.quadratic_fit.mean),
            from_mut(&mut window.quadratic_fit.squares),
        ] {
            input.store_finite(floats, WHAT)?;
        }
        for count in [
            &mut window.quadratic_fit.count,
            &mut warm_up.limit,
            &mut warm_up.steps,
            &mut warm_up.window_length,
            &mut window.steps,
            &mut window.jumps,
            &mut window.jumps_accepted,
            &mut window.walks,
            &mut window.local_accepted,
        ] {
            count.read(input)?;
        }
        for count in
            [&mut tuning.jumps_a_round, &mut warm_up.close_windows, &mut warm_up.axis, turn]
        {
            count.read(input)?;
        }
        warm_up.streaks.read(input)?;
        window.overflowed.read(input)?;
        phase.read(input)
    }
}

fn store_positive<T: Real>(input: &mut impl Reader, place: &mut T) -> Result<()> {
    input.positive(WHAT).map(|value| input.store(place, value))
}

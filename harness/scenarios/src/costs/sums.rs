//! What the integer sums cost: a reading of each kind, a solve, and a drain.

use microbayes::regression::{Noise, Prior, Regression};
use microbayes::sums::{Buffered, Count, Level, Sums};
use microbayes::{Forgetting, Size, Supported};

use crate::shared::counts::counts;
use crate::{Meter, Operation, Outcome};

macro_rules! names {
    ($size:literal: $($ending:literal)*) => { [$(concat!("sums/", $size, $ending)),*] };
    ($size:literal) => { names!($size: "" "/buffered" "/i32" "/f32" "/solve" "/sd" "/drain") };
}

/// Measures each operation.
pub fn measure(meter: &mut Meter) -> Outcome {
    of_size::<2, 1>(meter, names!(2))?;
    of_size::<4, 3>(meter, names!(4))?;
    of_size::<8, 7>(meter, names!(8))?;
    let (level, count) = (&mut Level::<i16>::new(), &mut Count::new());
    let (operation, mut next) =
        (|name, bytes| Operation { name, state_bytes: bytes, warm_up: 0, runs: 8 }, counts::<0>());
    let reading = |step| next(step).1;
    meter.measure(
        operation("sums/level", size_of_val(level)),
        level,
        reading,
        |level, &reading| level.observe(&[], reading).is_ok(),
    );
    meter.measure(
        operation("sums/count", size_of_val(count)),
        count,
        |step| step,
        |count, &events| count.observe(events).is_ok(),
    );
    Ok(())
}

#[inline(never)]
fn of_size<const D: usize, const N: usize>(meter: &mut Meter, names: [&'static str; 7]) -> Outcome
where
    Size<D>: Supported,
{
    let [plain, buffered, wide, stepped, solve, sd, drain] = names;
    let sums = &mut Sums::<i16, D>::new();
    let each =
        |name| Operation { name, state_bytes: size_of::<Sums<i16, D>>(), warm_up: 0, runs: 32 };
    meter.measure(each(plain), sums, counts::<N>(), |sums, (x, y)| sums.observe(x, *y).is_ok());
    let operation = Operation { state_bytes: size_of::<Buffered<D>>(), ..each(buffered) };
    meter.measure(operation, &mut Buffered::<D>::new(), counts::<N>(), |sums, (x, y)| {
        sums.observe(x, *y).is_ok()
    });

    let mut next = counts::<N>();
    let rows = |step| {
        let (x, y) = next(step);
        (x.map(|x| i32::from(x) * 1000), i32::from(y) * 1000)
    };
    let wide_sums = &mut Sums::<i32, D>::new();
    meter.measure(each(wide), wide_sums, rows, |sums, (x, y)| sums.observe(x, *y).is_ok());
    let rows = |step| {
        let (x, y) = next(step);
        (x.map(|x| f32::from(x) * 0.01), f32::from(y) * 0.01)
    };
    let float_sums = &mut Sums::with_steps([1.0 / 1024.0; D])?;
    let operation = Operation { state_bytes: size_of_val(float_sums), ..each(stepped) };
    meter.measure(operation, float_sums, rows, |sums, (x, y)| sums.observe(x, *y).is_ok());

    let seldom = |name| Operation { runs: 4, ..each(name) };
    meter.measure(seldom(solve), sums, drop, |sums, ()| sums.solve().map(|fit| fit.coefficients()));
    meter.measure(seldom(sd), &mut sums.solve()?, drop, |fit, ()| fit.sd());
    let prior = Prior::isotropic(1000.0, Noise::learned(2.0, 1.0));
    let model = Regression::<f32, D>::with_forgetting(prior, Forgetting::window(1000))?;
    meter.measure(seldom(drain), &mut (model, *sums), drop, |(model, sums), ()| {
        { *sums }.drain_into(model).is_ok()
    });
    Ok(())
}

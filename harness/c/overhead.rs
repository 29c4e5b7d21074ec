//! Each kind of call from Rust and through the C library, on the same state and inputs.
//!
//! An operation is measured twice, Rust first. Each time it is one call away from the meter.
#![expect(unsafe_code, reason = "the C boundary")]

use core::ffi::c_void;
use core::hint::black_box;
use core::mem::MaybeUninit;

use microbayes::Pcg32;
use microbayes::changepoint::{Detector, level_prior};
use microbayes::conjugate::{BernoulliPrior, Model, NormalPrior, PoissonPrior};
use microbayes::mcmc::{Chain, Checkpoint};
use microbayes::mixture::{Component, Mixture};
use microbayes::prelude::*;
use microbayes::regression::{Noise, Prior, Regression};
use microbayes_math::variate;

use crate::{Meter, Operation, Outcome};

/// The header's struct for a `V`.
#[repr(C)]
struct Tagged<V>(u32, MaybeUninit<V>);

/// Room for any answer.
type Answer = [u64; 8];

#[inline(never)]
fn apart<R>(call: impl FnOnce() -> R) -> R {
    call()
}

/// Declares a C function by the types of its arguments, and calls it.
macro_rules! call {
    ($function:ident($($argument:expr => $kind:ty),*)) => {{
        unsafe extern "C" {
            #[allow(clashing_extern_declarations)]
            fn $function($(_: $kind),*) -> i32;
        }
        // SAFETY: the types are those of the header, and each pointer has the room that it needs.
        unsafe { $function($($argument as $kind),*) }
    }};
}

/// Measures `$rust` on `$model`, then `$function` on a copy that `$load` makes. The model is its
/// first argument, and `$answer` points to room for what it gives. Each comparison has a stack frame of
/// its own, since the Cortex-M0 has no room for all their copies at once.
macro_rules! compare {
    ($meter:ident, $model:ident, $load:ident, $runs:expr, $inputs:expr,
     |$input:pat_param, $answer:pat_param| $rust:expr, $function:ident($($argument:tt)*)) => { apart(|| {
        let (name, [warm_up, runs]) = (stringify!($function), $runs);
        let operation = Operation { name, state_bytes: 0, warm_up, runs };
        let mut copy = (Tagged(0, MaybeUninit::uninit()), Answer::default());
        store(&$model, &mut copy.0, |place, size, bytes| {
            call!($load(place => *mut u8, size => usize,
                bytes.as_ptr() => *const u8, bytes.len() => usize))
        });
        #[allow(unused_variables)]
        $meter.measure(operation, &mut $model, $inputs, |$model, input| {
            apart(move || { let $input = input; $rust })
        });
        let mut status = 0;
        $meter.measure_draws(operation, &mut copy, $inputs, |(model, answer), $input| {
            let $answer = answer.as_mut_ptr();
            call!($function((&raw mut *model) => *mut u8, $($argument)*))
        }, |_, given, _| status |= given);
        assert_eq!(status, 0);
    }) };
}

#[inline(never)]
fn store<V: Snapshot>(model: &V, copy: &mut Tagged<V>, load: fn(*mut u8, usize, &[u8]) -> i32) {
    let mut buffer = [0; 1500];
    let bytes = model.save(&mut buffer).unwrap();
    assert_eq!(load((&raw mut *copy).cast(), size_of::<Tagged<V>>(), bytes), 0);
}

const LONG: [u32; 2] = [300, 1024];
const SHORT: [u32; 2] = [0, 32];

/// Values from -1 to 1.
fn uniform<const D: usize>() -> impl FnMut(u32) -> [f32; D] {
    let mut rng = Pcg32::new(1, 1);
    move |_| core::array::from_fn(|_| 2.0 * variate::uniform::<f32, _>(&mut rng) - 1.0)
}

/// Measures each operation.
pub fn measure(meter: &mut Meter) -> Outcome {
    [small_regression, odd_regression, large_regression, conjugate, change_points, mixture, sampler]
        .iter()
        .try_for_each(|measure| black_box(measure)(meter))
}

#[inline(never)]
fn regression<const D: usize>() -> microbayes::Result<Regression<f32, D>>
where
    microbayes::Size<D>: microbayes::Supported,
{
    Regression::new(Prior::isotropic(10.0, Noise::learned(0.1, 1.0)))
}

fn rows<const D: usize>() -> impl FnMut(u32) -> ([f32; D], f32) {
    let (mut features, mut noise) = (uniform::<D>(), uniform::<1>());
    move |index| (features(index), noise(index)[0])
}

fn small_regression(meter: &mut Meter) -> Outcome {
    let mut model = regression::<4>()?;
    compare!(meter, model, mbayes_regression4_load, LONG, rows::<4>(),
        |(x, y), _| model.observe(x, *y).map(drop),
        mbayes_regression4_observe(x => *const f32, 4 => usize, *y => f32));
    compare!(meter, model, mbayes_regression4_load, SHORT, rows::<4>(),
        |(x, y), answer| model.observe(x, *y),
        mbayes_regression4_observe_surprise(x => *const f32, 4 => usize, *y => f32,
            answer => *mut u64));
    compare!(meter, model, mbayes_regression4_load, SHORT, |_| (),
        |(), answer| model.map(),
        mbayes_regression4_map(answer => *mut u64, 4 => usize));
    compare!(meter, model, mbayes_regression4_load, SHORT, uniform::<4>(),
        |x, answer| model.predictive(x),
        mbayes_regression4_predictive(x => *const f32, 4 => usize, answer => *mut u64));
    compare!(meter, model, mbayes_regression4_load, [0, 2], |_| [0; 400].map(core::cell::Cell::new),
        |bytes, answer| model.save(&mut [0; 400]).map(|bytes| black_box(bytes).len()),
        mbayes_regression4_save(bytes.as_ptr() => *mut u8, 400 => usize, answer => *mut u64));
    Ok(())
}

fn large_regression(meter: &mut Meter) -> Outcome {
    let mut model = regression::<10>()?;
    compare!(meter, model, mbayes_regression10_load, LONG, rows::<10>(),
        |(x, y), _| model.observe(x, *y).map(drop),
        mbayes_regression10_observe(x => *const f32, 10 => usize, *y => f32));
    compare!(meter, model, mbayes_regression10_load, SHORT, uniform::<10>(),
        |x, answer| model.predictive(x),
        mbayes_regression10_predictive(x => *const f32, 10 => usize, answer => *mut u64));
    compare!(meter, model, mbayes_regression10_load, [0, 2], |_| (),
        |(), answer| model.posterior().and_then(|posterior| posterior.sd()),
        mbayes_regression10_sd(answer => *mut u64, 10 => usize));
    Ok(())
}

fn odd_regression(meter: &mut Meter) -> Outcome {
    let mut model = regression::<7>()?;
    let offset_rows = || {
        let mut rows = rows::<7>();
        move |index| {
            let (x, y) = rows(index);
            (x.map(|x| x + 1000.0), y)
        }
    };
    compare!(meter, model, mbayes_regression7_load, LONG, offset_rows(),
        |(x, y), _| model.observe_weighted(x, *y, black_box(2.0)).map(drop),
        mbayes_regression7_observe_weighted(x => *const f32, 7 => usize, *y => f32, 2.0 => f32));
    compare!(meter, model, mbayes_regression7_load, [0, 2], |_| (),
        |(), answer| model.ln_evidence(), mbayes_regression7_ln_evidence(answer => *mut u64));
    Ok(())
}

fn conjugate(meter: &mut Meter) -> Outcome {
    let mut level = Model::new(NormalPrior::about(0.0_f32, 1.0, 2.0))?;
    compare!(meter, level, mbayes_normal_load, LONG, uniform::<1>(),
        |[x], _| level.observe(*x), mbayes_normal_observe(*x => f32));
    compare!(meter, level, mbayes_normal_load, SHORT, |_| (),
        |(), answer| level.predictive(), mbayes_normal_predictive(answer => *mut u64));
    compare!(meter, level, mbayes_normal_load, SHORT, uniform::<1>(),
        |[x], answer| level.ln_predictive(*x),
        mbayes_normal_ln_predictive(*x => f32, answer => *mut u64));
    let mut coin = Model::new(BernoulliPrior::<f32>::uniform())?;
    compare!(meter, coin, mbayes_bernoulli_load, SHORT, |index| index % 3 == 0,
        |outcome, _| coin.observe(*outcome), mbayes_bernoulli_observe(*outcome => bool));
    let mut rate = Model::new(PoissonPrior::new(1.0_f32, 1.0))?;
    compare!(meter, rate, mbayes_poisson_load, SHORT, |index| index % 5,
        |count, _| rate.observe(*count), mbayes_poisson_observe(*count => u32));
    Ok(())
}

fn change_points(meter: &mut Meter) -> Outcome {
    let mut detector = Detector::<_, 16>::new(level_prior(0.0_f32, 0.5))?;
    compare!(meter, detector, mbayes_normal_detector_load, [32, 32], uniform::<1>(),
        |[x], answer| detector.observe(*x),
        mbayes_normal_detector_observe(*x => f32, answer => *mut u64));
    Ok(())
}

fn mixture(meter: &mut Meter) -> Outcome {
    let about = |x| Component::new(0.5, [x, 0.0], &[[1.0, 0.0], [0.3, 1.0]]);
    let mut states = Mixture::<f32, 2, 2>::new([about(-1.0)?, about(1.0)?], -5.0);
    compare!(meter, states, mbayes_mixture2x2_load, SHORT, uniform::<2>(),
        |x, answer| states.score(x),
        mbayes_mixture2x2_score(x => *const f32, 2 => usize, answer => *mut u64));
    Ok(())
}

type Density = extern "C" fn(&[f32; 2], *mut c_void) -> f32;

/// Out of line on both sides, as any density that is worth sampling would be.
#[inline(never)]
extern "C" fn gaussian(&[x, y]: &[f32; 2], _: *mut c_void) -> f32 {
    -0.5 * (x * x + (y - x) * (y - x))
}

fn density(point: &[f32; 2]) -> f32 {
    gaussian(point, core::ptr::null_mut())
}

fn sampler(meter: &mut Meter) -> Outcome {
    let chain = Chain::adaptive(density, [1.0, 1.0])?;
    let mut sampler = Checkpoint { chain, rng: Pcg32::new(1, 1) };
    compare!(meter, sampler, mbayes_sampler2_load, [2000, 512], |_| (),
        |(), _| _ = sampler.chain.step(density, &mut sampler.rng),
        mbayes_sampler2_step(gaussian => Density, 0 => *mut c_void));
    Ok(())
}

//! The snapshot decoder of every estimator.
//!
//! Random bytes never pass a CRC. So the input also picks an estimator, and is laid over a sound
//! snapshot of it, which is then sealed again. What opens must save, open and run like any other.
#![no_main]

use std::hint::black_box;
use std::sync::LazyLock;

use crc::{CRC_32_ISO_HDLC, Crc};
use microbayes::changepoint::Detector;
use microbayes::conjugate::{
    BernoulliPrior, CategoricalPrior, ExponentialPrior, Likelihood, Model, MultivariateMeanPrior,
    MultivariatePrior, NormalMeanPrior, NormalPrior, NormalVariancePrior, PoissonPrior, Saved,
};
use microbayes::mcmc::{AdaptiveChain, Chain, Summary, Trace};
use microbayes::mixture::{Component, Mixture};
use microbayes::regression::{DynamicRegression, Noise, Prior, Regression};
use microbayes::snapshot::{Frame, FromSnapshot, Snapshot};
use microbayes::{Forgetting, Pcg32, Real};

const HEADER_BYTES: usize = 15;
const CRC_BYTES: usize = 4;
const UNIT: [[f32; 2]; 2] = [[1.0, 0.0], [0.0, 1.0]];

/// Takes the input after its first byte.
type Trial = Box<dyn Fn(&[u8]) + Send + Sync>;

static TRIALS: LazyLock<Vec<Trial>> = LazyLock::new(|| {
    let tracking = Prior::isotropic(10.0, Noise::learned(1.0, 1.0));
    let normal = NormalPrior::about(0.0, 1.0, 1.0);
    let component = |at: f32| Component::new(0.5, [at, 0.0], &UNIT).unwrap();
    vec![
        regression::<f32>(tracking, Forgetting::window(30)),
        regression::<f64>(Prior::flat(Noise::Unknown), Forgetting::None),
        conjugate(normal, wave),
        conjugate(NormalMeanPrior::new(0.0, 1.0, 1.0), wave),
        conjugate(NormalVariancePrior::about(0.0, 1.0, 1.0), wave),
        conjugate(MultivariatePrior::about([0.0; 2], UNIT, 4.0), pair),
        conjugate(MultivariateMeanPrior::new([0.0; 2], UNIT, UNIT), pair),
        conjugate(BernoulliPrior::uniform(), |step| step % 3 == 0),
        conjugate(CategoricalPrior::<f32, 3>::uniform(), |step| step as usize % 3),
        conjugate(PoissonPrior::about(2.0, 1.0), |step| step % 5),
        conjugate(ExponentialPrior::about(2.0, 1.0), |step| 1.5 + wave(step)),
        trial(Detector::<_, 4>::new(normal).unwrap(), |detector, step| {
            let _ = black_box(detector.observe(wave(step) + (step / 15 * 9) as f32));
            let _ = black_box((detector.run_length(), detector.posterior(), detector.suspected()));
        }),
        trial(Mixture::new([component(0.0), component(3.0)], -9.0), |mixture, step| {
            let _ = black_box(mixture.score(&pair(step)));
        }),
        trial(Chain::adaptive(bowl, [1.0; 2]).unwrap(), |chain: &mut AdaptiveChain<_, 2>, step| {
            black_box(chain.step(bowl, &mut Pcg32::new(step.into(), 1)));
        }),
        trial(Summary::<f32, 2>::new(), |summary, step| {
            let _ = black_box((summary.observe(&pair(step)), summary.estimates()));
        }),
        trial(Trace::<f32, 2, 8>::new(), |trace, step| {
            let _ = black_box(trace.observe(&pair(step)));
        }),
    ]
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if let Ok(frame) = Frame::open(input) {
        let _ = frame.notes();
    }
    if let Some((&choice, rest)) = input.split_first() {
        TRIALS[usize::from(choice) % TRIALS.len()](rest);
    }
});

fn wave(step: u32) -> f32 {
    microbayes::math::sin(step as f32 * 2.3)
}

fn pair(step: u32) -> [f32; 2] {
    [wave(step), wave(step * step)]
}

fn bowl(&[x, y]: &[f32; 2]) -> f32 {
    -(x * x + y * y)
}

fn regression<T: Real>(prior: Prior<T, 3>, forgetting: Forgetting<T>) -> Trial {
    trial(Regression::with_forgetting(prior, forgetting).unwrap(), |model, step| {
        let [x, y] = pair(step).map(|value| T::of(value.into()));
        let _ = black_box(model.observe(&[T::ONE, x, x * x], y));
        let _ = black_box((model.predictive(&[T::ONE, y, x]), model.ln_evidence(), model.map()));
    })
}

fn conjugate<F, R>(prior: F, reading: fn(u32) -> R) -> Trial
where
    F: Saved<Real = f32> + Likelihood<R> + 'static,
    R: Copy + 'static,
{
    trial(Model::new(prior).unwrap(), move |model, step| {
        let _ = black_box((model.ln_predictive(reading(step)), model.observe(reading(step))));
        let _ = black_box((model.posterior(), model.predictive(), model.ln_evidence()));
    })
}

fn trial<E: FromSnapshot>(
    mut estimator: E,
    step: impl Fn(&mut E, u32) + Send + Sync + 'static,
) -> Trial {
    (0..20).for_each(|index| step(&mut estimator, index));
    let sound = saved(&estimator);
    Box::new(move |input| {
        let bytes = overlaid(&sound, input);
        let _ = DynamicRegression::<f64>::open(&bytes);

        let mut running = E::from_snapshot(&sound).expect("a sound snapshot opens");
        if running.restore(&bytes).is_err() {
            assert_eq!(saved(&running), sound, "a refusal changed the estimator");
        }
        if let Ok(mut opened) = E::from_snapshot(&bytes) {
            let again = saved(&opened);
            assert_eq!(saved(&E::from_snapshot(&again).expect("what was saved opens")), again);
            (20..24).for_each(|index| step(&mut opened, index));
        }
    })
}

fn saved<E: Snapshot>(estimator: &E) -> Vec<u8> {
    estimator.save(&mut vec![0; E::MAX_BYTES]).expect("MAX_BYTES is enough").to_vec()
}

/// `sound` with a stretch replaced, and its length and CRC mended. The input is where the stretch
/// starts, in two bytes; how many bytes it loses, or gains if that is negative; and the new bytes.
fn overlaid(sound: &[u8], input: &[u8]) -> Vec<u8> {
    let mut bytes = sound[..sound.len() - CRC_BYTES].to_vec();
    if let [low, high, loss, patch @ ..] = input {
        let start = usize::from(u16::from_le_bytes([*low, *high])) % bytes.len();
        let replaced = patch.len().saturating_add_signed(loss.cast_signed().into());
        bytes.splice(start..bytes.len().min(start + replaced), patch.iter().copied());
    }
    if let Some(body_bytes) = bytes.len().checked_sub(HEADER_BYTES) {
        bytes[HEADER_BYTES - 4..HEADER_BYTES].copy_from_slice(&(body_bytes as u32).to_le_bytes());
    }
    const CRC: Crc<u32> = Crc::<u32>::new(&CRC_32_ISO_HDLC);
    bytes.extend(CRC.checksum(&bytes).to_le_bytes());
    bytes
}

//! The snapshot format, and the detector's snapshots.

use microbayes::changepoint::{Detector, Settings, level_prior};
use microbayes::conjugate::{BernoulliPrior, Model, NormalPrior, PoissonPrior};
use microbayes::prelude::*;
use microbayes::snapshot::{self, Error, Frame};
use microbayes_tests::snapshot_suite::{check_owned, refusal, saved, with_field};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::{noisy, starts};

fn level(index: u32) -> f64 {
    f64::from(index / 45 % 2 * 9 + index * 7 % 5) / 2.0
}

fn filled<const K: usize>() -> Detector<NormalPrior<f64>, K> {
    let mut detector = Detector::new(level_prior(0.0, 1.0)).unwrap();
    starts(&mut detector, noisy(17, 50, |_| 0.0));
    detector
}

#[test]
fn the_example_in_the_manual_has_these_bytes() {
    let mut model = Model::new(BernoulliPrior::new(1.0_f32, 2.0)).unwrap();
    model.observe_all(&[true, false, false]).unwrap();
    let floats =
        |values: &[f32]| values.iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<_>>();
    let parts: [Vec<u8>; 5] = [
        [*b"uBay", [2, 21, 32, 1], [0, 0, 0, 34]].concat(),
        [&[0, 0, 0], &floats(&[1.0, 2.0])[..]].concat(),
        vec![0, 3],
        floats(&[1.0, 0.0, 2.0, 0.0, 0.0, 0.0]),
        // From Python's zlib.crc32.
        0x19de_a746_u32.to_le_bytes().to_vec(),
    ];
    assert_eq!(saved(&model), parts.concat());
}

#[test]
fn a_detector_passes_the_suite() {
    let settings = Settings {
        glitch_every: Some(100),
        forgetting: Forgetting::window(80),
        ..Settings::DEFAULT
    };
    check_owned(
        || Detector::<_, 4>::with_settings(level_prior(1.0_f32, 0.7), settings).unwrap(),
        |detector, index| {
            let change = detector.observe(level(index) as f32).unwrap();
            change.map_or(detector.change_probability(9).into(), |change| change.start as f64)
        },
        (214, 0x1182_2b18),
    );
    check_owned(
        || Detector::<_, 5>::new(PoissonPrior::new(1.0_f64, 0.3)).unwrap(),
        |detector, index| {
            detector.observe((2.0 * level(index)) as u32).unwrap();
            detector.ln_predictive(3).unwrap()
        },
        (383, 0x0316_c1c5),
    );
}

#[test]
fn a_capacity_chosen_at_run_time_gives_the_same_bytes() {
    let prior = level_prior(0.0, 1.0);
    let mut roomy = Detector::<_, 64>::with_capacity(prior, Settings::DEFAULT, 4).unwrap();
    starts(&mut roomy, noisy(17, 50, |_| 0.0));
    assert_eq!(saved(&roomy), saved(&filled::<4>()));
}

#[test]
fn a_device_does_not_resume_under_other_settings() {
    let (bytes, prior) = (saved(&filled::<4>()), level_prior(0.0, 1.0));
    for (prior, settings) in [
        (level_prior(0.0, 1.0_f64.next_up()), Settings::DEFAULT),
        (prior, Settings { delay: 6, ..Settings::DEFAULT }),
    ] {
        let mut other = Detector::<_, 4>::with_settings(prior, settings).unwrap();
        assert_eq!(refusal(&mut other, &bytes), Error::SettingsDiffer);
    }
    assert!(matches!(refusal(&mut filled::<16>(), &bytes), Error::WrongModel { .. }));
    let other_model = Detector::<PoissonPrior<f64>, 4>::from_snapshot(&bytes);
    assert!(matches!(other_model, Err(Error::WrongModel { .. })));
}

#[test]
fn impossible_hypotheses_are_refused_by_name() {
    // Ten settings, then the count, the number of hypotheses, and the first of them.
    for (field, value, what) in [
        (10, 0.0, "the number of hypotheses"),
        (11, 5.0, "the number of hypotheses"),
        (12, 50.0, "a segment's start"),
        (13, 1.0, "a segment's start"),
        (14, 0.5, "a hypothesis's probability"),
        (14, -0.5, "a hypothesis's probability"),
    ] {
        let bytes = with_field(&filled::<4>(), field, value);
        assert_eq!(
            refusal(&mut filled::<4>(), &bytes),
            Error::Impossible { what },
            "field {field}"
        );
    }
}

#[test]
fn notes_follow_a_snapshot_and_a_device_ignores_them() {
    let (own, mut buffer) = (saved(&filled::<4>()), [0; 64]);
    let file = [&own[..], snapshot::save_notes(b"bench 3", &mut buffer).unwrap()].concat();
    let first = Frame::open(&file).unwrap();
    assert!(matches!(first.notes(), Err(Error::WrongModel { .. })));
    assert_eq!(Frame::open(first.rest).unwrap().notes(), Ok(&b"bench 3"[..]));
    assert_eq!(Detector::from_snapshot(&file), Ok(filled::<4>()));
}

proptest! {
    #![proptest_config(microbayes_tests::seeded(2000))]

    /// Power fails while a snapshot is written over blank flash, or over any older bytes.
    #[test]
    fn a_torn_write_never_restores(older in vec(prop_oneof![Just(0xff), any::<u8>()], 512), cut in any::<prop::sample::Index>()) {
        let bytes = saved(&filled::<4>());
        let cut = cut.index(bytes.len());
        let page = [&bytes[..cut], &older[cut..]].concat();
        prop_assume!(!page.starts_with(&bytes));
        refusal(&mut filled::<4>(), &page);
    }
}

//! Values out of range, full sums, and snapshots that no readings could have given.

use microbayes::Error;
use microbayes::prelude::*;
use microbayes::sums::{Buffered, Count, Level, Sums};
use microbayes_tests::snapshot_suite::{saved, with_field};

#[test]
fn a_value_beyond_24_bits_is_refused() {
    let mut sums = Sums::<i32, 2>::new();
    sums.observe(&[-(1 << 23)], (1 << 23) - 1).unwrap();
    let before = sums;
    for bad in [1 << 23, -(1 << 23) - 1, i32::MIN, i32::MAX] {
        assert!(sums.observe(&[bad], 0).is_err() && sums.observe(&[0], bad).is_err());
    }
    assert!(sums.update(&[1, 2], 3).is_err() && sums.update(&[], 3).is_err());
    assert_eq!(sums, before);
}

#[test]
fn a_step_is_a_power_of_two_in_range() {
    for bad in [0.01, 0.0, -1.0, f32::NAN, f32::INFINITY, 131_072.0, f32::MIN_POSITIVE] {
        assert!(matches!(Level::with_steps([bad]), Err(Error::OutOfRange { what: "a step", .. })));
    }
}

#[test]
fn full_scale_24_bit_readings_fill_the_sums_at_the_stated_count() {
    let mut sums = Sums::<i32, 2>::new();
    while sums.observe(&[-(1 << 23)], 5).is_ok() {}
    let full = sums;
    assert!(sums.observe(&[0], 0).is_err() && sums.merge(&full).is_err());
    assert_eq!((sums.count(), sums), (65_536, full));
    assert_eq!(Sums::from_snapshot(&saved(&full)), Ok(full));
}

#[test]
fn sixteen_bit_sums_hold_the_stated_count_at_full_scale() {
    let mut one = Level::<i16>::new();
    one.observe(&[], i16::MIN).unwrap();
    let mut full = one;
    for _ in 1..32 {
        full.merge(&{ full }).unwrap();
        full.observe(&[], i16::MIN).unwrap();
    }
    let mut buffered = Buffered::<1>::new();
    buffered.flush().restore(&saved(&full)).unwrap();
    assert!(full.observe(&[], 0).is_err() && full.merge(&one).is_err());
    assert!(buffered.observe(&[], 0).is_err() && *buffered.flush() == full);
    let fit = full.solve().unwrap();
    assert_eq!(full.count(), u64::from(u32::MAX));
    assert_eq!(fit.coefficients()[0].to_fixed(30), Ok(-(1 << 45)));
    assert_eq!(fit.noise_sd().unwrap().to_fixed(30), Ok(0));
}

#[test]
fn a_count_that_would_overflow_is_refused() {
    let mut count = Count::new();
    count.observe(u32::MAX).unwrap();
    let before = count;
    assert!(count.observe(1).is_err() && count.merge(&before).is_err() && count == before);
}

#[test]
fn impossible_sums_and_those_of_another_kind_do_not_restore() {
    let mut sums = Sums::<i16, 2>::new();
    sums.observe(&[3], 4).unwrap();
    let before = sums;
    // The fields: the count, two totals and three products. In zigzag, an odd number is negative.
    for (field, value) in [(0, 0.0), (0, 5e9), (1, 1e6), (3, 17.0), (4, 100.0), (5, 1e10)] {
        assert!(sums.restore(&with_field(&before, field, value)).is_err(), "field {field}");
    }
    assert!(sums.restore(&saved(&Sums::<i32, 2>::new())).is_err());
    assert_eq!(sums, before);
}

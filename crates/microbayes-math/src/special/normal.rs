//! The standard normal distribution function and its inverse.

use core::f64::consts::FRAC_1_SQRT_2;

use crate::Real;

/// Φ(z), the probability that a standard normal is at most `z`. Accurate in the lower tail.
#[inline]
pub fn normal_cdf<T: Real>(z: T) -> T {
    T::HALF * (-z * T::of(FRAC_1_SQRT_2)).erfc()
}

/// The z at which Φ(z) = `probability`, by the rational functions of Wichura (1988, AS 241).
#[inline]
#[doc(alias = "probit", alias = "ppf")]
pub fn normal_quantile<T: Real>(probability: T) -> T {
    let offset = probability - T::HALF;
    if offset.abs() <= T::of(0.425) {
        return offset * centre(T::of(0.180_625) - offset * offset);
    }
    let depth = (-probability.lesser(T::ONE - probability).ln()).sqrt();
    let z = if depth <= T::of(5.0) {
        near_tail(depth - T::of(1.6))
    } else if depth.is_finite() {
        far_tail(depth - T::of(5.0))
    } else {
        depth
    };
    if offset < T::ZERO { -z } else { z }
}

#[inline(always)]
fn centre<T: Real>(r: T) -> T {
    if T::BITS == 32 {
        let above = polynomial!(r; 3.387_132_717_9, 50.434_271_938, 159.291_132_02,
            59.109_374_72);
        let below = polynomial!(r; 1.0, 17.895_169_469, 78.757_757_664,
            67.187_563_6);
        above / below
    } else {
        let above = polynomial!(r; 3.387_132_872_796_366_5, 133.141_667_891_784_38,
            1_971.590_950_306_551_3,
            13_731.693_765_509_46, 45_921.953_931_549_87, 67_265.770_927_008_7,
            33_430.575_583_588_13, 2_509.080_928_730_122_7);
        let below = polynomial!(r; 1.0, 42.313_330_701_600_91, 687.187_007_492_057_9,
            5_394.196_021_424_751, 21_213.794_301_586_597, 39_307.895_800_092_71,
            28_729.085_735_721_943, 5_226.495_278_852_854);
        above / below
    }
}

fn near_tail<T: Real>(r: T) -> T {
    if T::BITS == 32 {
        let above = polynomial!(r; 1.423_437_277_7, 2.756_815_39, 1.306_728_481_6,
            0.170_238_211_03);
        let below = polynomial!(r; 1.0, 0.737_001_642_5, 0.120_211_329_75);
        above / below
    } else {
        let above = polynomial!(r; 1.423_437_110_749_683_5, 4.630_337_846_156_546,
            5.769_497_221_460_691,
            3.647_848_324_763_204_5, 1.270_458_252_452_368_4, 0.241_780_725_177_450_6,
            0.022_723_844_989_269_184, 0.000_774_545_014_278_341_4);
        let below = polynomial!(r; 1.0, 2.053_191_626_637_759, 1.676_384_830_183_803_8,
            0.689_767_334_985_1, 0.148_103_976_427_480_08, 0.015_198_666_563_616_457,
            0.000_547_593_808_499_534_5, 1.050_750_071_644_416_9e-9);
        above / below
    }
}

#[cold]
fn far_tail<T: Real>(r: T) -> T {
    if T::BITS == 32 {
        let above = polynomial!(r; 6.657_905_115, 3.081_226_386, 0.428_682_943_37,
            0.017_337_203_997);
        let below = polynomial!(r; 1.0, 0.241_978_942_25, 0.012_258_202_635);
        above / below
    } else {
        let above = polynomial!(r; 6.657_904_643_501_103, 5.463_784_911_164_114,
            1.784_826_539_917_291_3,
            0.296_560_571_828_504_87, 0.026_532_189_526_576_124, 0.001_242_660_947_388_078_4,
            2.711_555_568_743_487_6e-5, 2.010_334_399_292_288_1e-7);
        let below = polynomial!(r; 1.0, 0.599_832_206_555_888, 0.136_929_880_922_735_8,
            0.014_875_361_290_850_615, 0.000_786_869_131_145_613_3, 1.846_318_317_510_054_8e-5,
            1.421_511_758_316_446e-7, 2.044_263_103_389_939_7e-15);
        above / below
    }
}

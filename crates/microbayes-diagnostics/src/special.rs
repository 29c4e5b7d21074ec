use statrs::distribution::{Beta, ContinuousCDF};
use statrs::function::{erf, gamma};

pub(crate) fn normal_quantile(p: f64) -> f64 {
    -std::f64::consts::SQRT_2 * erf::erfc_inv(2.0 * p)
}

pub(crate) fn beta_quantile(a: f64, b: f64, p: f64) -> f64 {
    Beta::new(a, b).map_or(f64::NAN, |beta| beta.inverse_cdf(p))
}

pub(crate) fn chi_squared_tail(statistic: f64, freedom: f64) -> f64 {
    if statistic > 0.0 { gamma::gamma_ur(freedom / 2.0, statistic / 2.0) } else { 1.0 }
}

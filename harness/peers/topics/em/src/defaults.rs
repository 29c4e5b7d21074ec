//! How good a fit the defaults find, beside scikit-learn's, on its own copies of iris and wine and
//! on simulated sets. The row is that of the case in which we do worst.

use anyhow::{Context, Result, ensure};
use microbayes_em::Em;
use microbayes_em::mixture::{Covariance, Data, GaussianMixture};
use peers_frame::Run;

/// How far below scikit-learn's log likelihood ours may be, in nats a row.
const ALLOWANCE: f64 = 1e-3;

pub(crate) fn compare(run: &Run) -> Result<()> {
    let answer = run.python(concat!(env!("CARGO_MANIFEST_DIR"), "/defaults_peer.py"), &[])?.0;
    let cases = answer["cases"].as_array().context("the peer gave no cases")?;
    let mut gains = Vec::new();
    for case in cases {
        let name = case["set"].as_str().context("a case has no set")?;
        let rows: Vec<Vec<f64>> = serde_json::from_value(answer["sets"][name].clone())?;
        let shape = match case["shape"].as_str() {
            Some("diag") => Covariance::Diagonal,
            Some("tied") => Covariance::Tied,
            Some("spherical") => Covariance::Spherical,
            _ => Covariance::Full,
        };
        let data = Data::new(&rows.concat(), rows[0].len())?;
        let components = serde_json::from_value(case["components"].clone())?;
        let fit = GaussianMixture::new(&data, components, shape)?.fit(&Em::default())?;
        if let Some(theirs) = case["score"].as_f64() {
            let gain = fit.ln_likelihood / rows.len() as f64 - theirs;
            ensure!(gain >= -ALLOWANCE, "ours is {gain} nats a row from {case}");
            gains.push(gain);
        }
        ensure!(!fit.support.iter().any(|part| part.degenerate), "ours is degenerate on {case}");
    }
    let better = gains.iter().filter(|&&gain| gain > ALLOWANCE).count();
    let degenerate = cases.len() - gains.len();
    eprintln!(
        "em/defaults: of {} cases, ours is better on {better}, and theirs is degenerate on {degenerate}",
        cases.len()
    );
    run.ours(gains.into_iter().fold(f64::INFINITY, f64::min).exp());
    run.peer("scikit-learn", 1.0);
    Ok(())
}

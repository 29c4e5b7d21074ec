//! The full summary of AR(1) draws, beside ArviZ's.

use anyhow::{Result, ensure};
use microbayes_diagnostics::Summary;
use microbayes_math::variate::{normal, uniform};
use peers_frame::{Run, Unit, workload};
use rand_pcg::Pcg32;

/// What is done to the AR(1) draws.
#[derive(Clone, Copy)]
enum Kind {
    /// Nothing. The coefficient runs from 0 to 0.95 over the parameters.
    Plain,
    /// The coefficient is 0.999.
    Sticky,
    /// Half the draws repeat the one before, as Metropolis-Hastings' do.
    Repeated,
    /// Only the sign is kept.
    Binary,
    /// Each chain is shifted, so that the autocorrelation never dies out.
    Unmixed,
}

#[derive(Clone, Copy)]
struct Shape {
    chains: usize,
    draws: usize,
    parameters: usize,
}

fn main() -> Result<()> {
    let wide = Shape { chains: 4, draws: 1000, parameters: 1000 };
    let long = Shape { chains: 4, draws: 250_000, parameters: 10 };
    let odd = Shape { chains: 3, draws: 17_321, parameters: 77 };
    for (name, shape, kind) in [
        ("summary/wide", wide, Kind::Plain),
        ("summary/long", long, Kind::Plain),
        ("summary/sticky", long, Kind::Sticky),
        ("summary/repeated", long, Kind::Repeated),
        ("summary/binary", long, Kind::Binary),
        ("summary/unmixed", long, Kind::Unmixed),
        ("summary/odd", odd, Kind::Plain),
    ] {
        workload(name, Unit::Seconds, |run| compare(run, shape, &simulate(shape, kind)))?;
    }
    Ok(())
}

fn compare(run: &Run, shape: Shape, draws: &[f64]) -> Result<()> {
    let chains: Vec<&[f64]> = draws.chunks(shape.draws).collect();
    let summarise = || Summary::new(chains.chunks(shape.chains).map(|chains| ("x", chains)));
    run.ours(run.time("microbayes", summarise));

    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/arviz_peer.py");
    let sizes = [shape.chains, shape.parameters].map(|size| size.to_string());
    let arviz = run.python(script, &[&run.share(draws)?, &sizes[0], &sizes[1]])?;
    run.peer("ArviZ", arviz.number("seconds")?);

    let ours: f64 = summarise().parameters.iter().filter_map(|parameter| parameter.ess_bulk).sum();
    let theirs = arviz.number("total_ess_bulk")?;
    ensure!((ours / theirs - 1.0).abs() < 1e-9, "our bulk ESS sums to {ours}, ArviZ's to {theirs}");
    Ok(())
}

/// Draws by parameter, then chain, then step.
fn simulate(shape: Shape, kind: Kind) -> Vec<f64> {
    let mut rng = Pcg32::new(1, 1);
    let mut draws = Vec::new();
    for parameter in 0..shape.parameters {
        let coefficient = match kind {
            Kind::Sticky => 0.999,
            _ => 0.95 * parameter as f64 / (shape.parameters - 1) as f64,
        };
        let noise_sd = (1.0 - coefficient * coefficient).sqrt();
        for chain in 0..shape.chains {
            let mut x: f64 = normal(&mut rng);
            for _ in 0..shape.draws {
                if !matches!(kind, Kind::Repeated) || uniform::<f64, _>(&mut rng) < 0.5 {
                    x = coefficient * x + noise_sd * normal::<f64, _>(&mut rng);
                }
                draws.push(match kind {
                    Kind::Binary => x.signum(),
                    Kind::Unmixed => x + chain as f64,
                    _ => x,
                });
            }
        }
    }
    draws
}

//! The full summary of AR(1) draws, beside ArviZ's and that of R's posterior.

use std::process::Command;

use anyhow::{Context, Result, ensure};
use microbayes_diagnostics::Summary;
use microbayes_math::variate::{normal, uniform};
use peers_frame::{Answer, Run, Unit, workload};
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
struct ProblemSize {
    chains: usize,
    draws: usize,
    parameters: usize,
}

fn main() -> Result<()> {
    let wide = ProblemSize { chains: 4, draws: 1000, parameters: 1000 };
    let long = ProblemSize { chains: 4, draws: 250_000, parameters: 10 };
    let odd = ProblemSize { chains: 3, draws: 17_321, parameters: 77 };
    for (name, shape, kind) in [
        ("summary/wide", wide, Kind::Plain),
        ("summary/long", long, Kind::Plain),
        ("summary/sticky", long, Kind::Sticky),
        ("summary/repeated", long, Kind::Repeated),
        ("summary/binary", long, Kind::Binary),
        ("summary/unmixed", ProblemSize { parameters: 3, ..long }, Kind::Unmixed),
        ("summary/odd", odd, Kind::Plain),
        ("summary/short", ProblemSize { chains: 4, draws: 50, parameters: 3000 }, Kind::Plain),
        ("summary/single", ProblemSize { parameters: 1, ..long }, Kind::Plain),
    ] {
        workload(name, Unit::Seconds, |run| compare(run, shape, kind))?;
    }
    Ok(())
}

fn compare(run: &Run, shape: ProblemSize, kind: Kind) -> Result<()> {
    let draws = simulate(shape, kind);
    let chains: Vec<&[f64]> = draws.chunks(shape.draws).collect();
    let summarise = || Summary::new(chains.chunks(shape.chains).map(|chains| ("x", chains)));
    run.ours(run.time("microbayes", summarise));

    let ours: f64 = summarise().parameters.iter().filter_map(|parameter| parameter.ess_bulk).sum();
    let mut totals = Vec::new();
    let mut seconds = |answer: Answer, should_agree: bool| {
        totals.extend(should_agree.then(|| answer.number("total_ess_bulk")).transpose()?);
        answer.number("seconds")
    };
    let arguments = [run.share(&draws)?, shape.chains.to_string(), shape.parameters.to_string()];
    run.try_peer("ArviZ", || {
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/arviz_peer.py");
        // On short chains its ESS is not posterior's, which is our reference.
        seconds(run.python(script, &arguments.each_ref().map(String::as_str))?, shape.draws >= 1000)
    });
    // It is the slower by far, and on every workload would take minutes.
    if matches!(kind, Kind::Plain) && shape.chains == 4 {
        run.try_peer("R posterior", || {
            let script = concat!(env!("CARGO_MANIFEST_DIR"), "/posterior_peer.R");
            let answer = run.program(Command::new("Rscript").arg(script).args(&arguments));
            let missing = "install R and posterior: `apt-get install r-cran-posterior`";
            seconds(answer.context(missing)?, true)
        });
    }
    for theirs in totals {
        ensure!((ours / theirs - 1.0).abs() < 1e-9, "our bulk ESS sums to {ours}, theirs {theirs}");
    }
    Ok(())
}

/// Draws by parameter, then chain, then step.
fn simulate(shape: ProblemSize, kind: Kind) -> Vec<f64> {
    let mut rng = Pcg32::new(1, 1);
    let mut draws = Vec::new();
    for parameter in 0..shape.parameters {
        let coefficient = match kind {
            Kind::Sticky => 0.999,
            _ => 0.95 * parameter as f64 / (shape.parameters - 1).max(1) as f64,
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

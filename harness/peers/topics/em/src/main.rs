//! One iteration of a mixture, and a whole evidence maximisation.

mod defaults;

use std::process::Command;

use anyhow::{Context, Result, ensure};
use linfa::DatasetBase;
use linfa::traits::Fit;
use linfa_clustering::{GaussianMixtureModel, GmmError, GmmInitMethod};
use microbayes_em::evidence::{Factor, Intercept, Variances, tune};
use microbayes_em::mixture::{Covariance, Data, GaussianMixture, VariationalMixture};
use microbayes_em::{Em, LatentModel, Pcg32};
use microbayes_math::variate::normal;
use ndarray::ArrayView2;
use peers_frame::{Run, Unit, workload};

const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/sklearn_peer.py");

#[derive(Clone, Copy)]
struct ProblemSize {
    rows: usize,
    columns: usize,
    components: usize,
    covariance: Covariance,
}

impl ProblemSize {
    /// What scikit-learn and mclust call the covariances' shape.
    fn names(self) -> [&'static str; 2] {
        match self.covariance {
            Covariance::Full if self.columns == 1 => ["full", "V"],
            Covariance::Full => ["full", "VVV"],
            Covariance::Diagonal => ["diag", "VVI"],
            Covariance::Tied => ["tied", "EEE"],
            Covariance::Spherical => ["spherical", "VII"],
        }
    }
}

fn main() -> Result<()> {
    let shape = |rows, columns, components| ProblemSize {
        rows,
        columns,
        components,
        covariance: Covariance::Full,
    };
    let named = [
        ("narrow", shape(1_000_000, 2, 4)),
        ("medium", shape(200_000, 8, 8)),
        ("broad", shape(50_000, 32, 16)),
    ];
    let between = [
        ("1x2", shape(1_000_000, 1, 2)),
        ("3x5", shape(500_000, 3, 5)),
        ("13x7", shape(100_000, 13, 7)),
        ("47x3", shape(50_000, 47, 3)),
        ("diagonal", ProblemSize { covariance: Covariance::Diagonal, ..shape(100_000, 24, 5) }),
        ("tied", ProblemSize { covariance: Covariance::Tied, ..shape(100_000, 13, 7) }),
        ("spherical", ProblemSize { covariance: Covariance::Spherical, ..shape(200_000, 7, 11) }),
    ];
    for (name, shape) in named.into_iter().chain(between) {
        workload(&format!("em/{name}"), Unit::Milliseconds, |run| gaussian(run, shape))?;
    }
    workload("em/defaults", Unit::Rate("likelihood a row"), defaults::compare)?;
    for (name, shape) in named {
        workload(&format!("variational/{name}"), Unit::Milliseconds, |run| {
            variational(run, shape)
        })?;
    }
    workload("evidence", Unit::Milliseconds, evidence)
}

fn gaussian(run: &Run, shape: ProblemSize) -> Result<()> {
    let values = simulate(shape);
    let data = Data::new(&values, shape.columns)?;
    time_ours(run, &GaussianMixture::new(&data, shape.components, shape.covariance)?)?;
    let arguments = share(run, shape, &values)?;
    time_sklearn(run, "gaussian", shape, &arguments);
    run.try_peer("mclust", || {
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/mclust_peer.R");
        let answer =
            run.program(Command::new("Rscript").arg(script).args(&arguments).arg(shape.names()[1]));
        answer.context("install R and mclust: `apt-get install r-cran-mclust`")?.number("seconds")
    });
    // linfa has no other shape.
    if shape.covariance != Covariance::Full {
        return Ok(());
    }

    let dataset = DatasetBase::from(ArrayView2::from_shape((shape.rows, shape.columns), &values)?);
    let linfa = |iterations| {
        let settings = GaussianMixtureModel::params(shape.components)
            .init_method(GmmInitMethod::Random)
            .tolerance(f64::MIN_POSITIVE)
            .max_n_iterations(iterations);
        run.time(&format!("linfa, {iterations}"), || {
            assert!(matches!(settings.fit(&dataset), Err(GmmError::NotConverged(_))));
        })
    };
    run.peer("linfa-clustering", (linfa(4) - linfa(1)) / 3.0);
    Ok(())
}

fn variational(run: &Run, shape: ProblemSize) -> Result<()> {
    let values = simulate(shape);
    let data = Data::new(&values, shape.columns)?;
    time_ours(run, &VariationalMixture::new(&data, shape.components)?)?;
    time_sklearn(run, "variational", shape, &share(run, shape, &values)?);
    Ok(())
}

/// The E step at the start is charged to the iterations; a peer's start is taken off its time.
fn time_ours<M: LatentModel<Parameters: Clone>>(run: &Run, model: &M) -> Result<()> {
    const ITERATIONS: usize = 20;
    let start = model.start(0, &mut Pcg32::new(1, 1))?;
    let em = Em { tolerance: 0.0, momentum: false, max_iterations: ITERATIONS, ..Em::default() };
    ensure!(
        em.fit_from(model, start.clone())?.trace.len() == ITERATIONS + 1,
        "the fit ended early"
    );
    run.ours(run.time("microbayes", || em.fit_from(model, start.clone())) / ITERATIONS as f64);
    Ok(())
}

/// The file of the rows, and the numbers of columns and components.
fn share(run: &Run, shape: ProblemSize, values: &[f64]) -> Result<[String; 3]> {
    Ok([run.share(values)?, shape.columns.to_string(), shape.components.to_string()])
}

fn time_sklearn(
    run: &Run,
    model: &str,
    shape: ProblemSize,
    [file, columns, components]: &[String; 3],
) {
    let arguments = [model, file, columns, components, shape.names()[0]];
    run.try_peer("scikit-learn", || run.python(SCRIPT, &arguments)?.number("seconds"));
}

/// Overlapping clusters, in random order.
fn simulate(shape: ProblemSize) -> Vec<f64> {
    let mut rng = Pcg32::new(1, 1);
    let mut draw = || normal::<f64, _>(&mut rng);
    let centres: Vec<f64> = (0..shape.components * shape.columns).map(|_| 2.0 * draw()).collect();
    let mut values = Vec::new();
    for _ in 0..shape.rows {
        let component = (draw().abs() * 1e6) as usize % shape.components;
        let centre = &centres[component * shape.columns..][..shape.columns];
        values.extend(centre.iter().map(|mean| mean + draw()));
    }
    values
}

/// From 10⁶ rows of 8 features in memory to the tuned prior.
fn evidence(run: &Run) -> Result<()> {
    const FEATURES: usize = 8;
    let mut rng = Pcg32::new(1, 1);
    let mut values = Vec::new();
    for _ in 0..1_000_000 {
        let features: [f64; FEATURES] = std::array::from_fn(|_| normal(&mut rng));
        let signal: f64 = features.iter().zip(0..).map(|(x, slope)| x * f64::from(slope)).sum();
        values.extend(features.into_iter().chain([signal + normal::<f64, _>(&mut rng)]));
    }
    let ours = || {
        let mut factor = Factor::new(FEATURES + 1, Intercept::First)?;
        let mut features = [1.0; FEATURES + 1];
        for row in values.as_chunks::<{ FEATURES + 1 }>().0 {
            features[1..].copy_from_slice(&row[..FEATURES]);
            factor.observe(&features, row[FEATURES])?;
        }
        tune(&factor, Variances::Shared)
    };
    run.ours(run.time("microbayes", ours));

    let (file, noise_sd) = (run.share(&values)?, ours()?.noise_sd);
    let mut theirs = noise_sd;
    run.try_peer("scikit-learn", || {
        let answer = run.python(SCRIPT, &["evidence", &file, &(FEATURES + 1).to_string()])?;
        theirs = answer.number("noise_sd")?;
        answer.number("seconds")
    });
    ensure!((noise_sd / theirs - 1.0).abs() < 1e-6, "our noise sd is {noise_sd}, theirs {theirs}");
    Ok(())
}

//! Prints `saved.jsonl`: format-1 snapshots of a regression in each of its phases, beside the
//! answers that their writer gave. Build it against commit 4132cfd, with `serde_json` and `hex`.

use microbayes::Real;
use microbayes::prelude::*;
use microbayes::regression::{Noise, Prior, Regression};

/// Even on -1..1, and the same on every run.
fn wobble(step: u32, column: u32) -> f64 {
    let mixed = (4 * step + column).wrapping_mul(0x9e37_79b9);
    f64::from((mixed ^ (mixed >> 15)).wrapping_mul(0x85eb_ca6b)) / 2_147_483_648.0 - 1.0
}

/// The #quick readings left and the #prior rows to feed back, which tell the phase.
fn schedule<T: Real>(model: &Regression<T, 3>) -> (u64, u64) {
    let fields = serde_json::to_value(model).unwrap();
    let state = if model.forgetting() == Forgetting::None { 21 } else { 22 };
    (fields[state + 2].as_u64().unwrap(), fields[state + 4].as_u64().unwrap())
}

fn print<T: Real>(name: &str, model: &Regression<T, 3>, at: [f64; 3]) {
    let wide = |values: &[T]| values.iter().map(|value| value.to_f64()).collect::<Vec<_>>();
    let (posterior, (run, rows_owed)) = (model.posterior().ok(), schedule(model));
    eprintln!("{name} in f{}: run {run:#x}, {rows_owed} rows owed", T::BITS);
    let line = serde_json::json!({
        "name": name,
        "bits": T::BITS,
        "count": model.count(),
        "mean": model.map().ok().map(|mean| wide(mean.as_slice())),
        "sd": posterior.and_then(|posterior| posterior.sd().ok()).map(|sd| wide(sd.as_slice())),
        "noise_sd": posterior.and_then(|posterior| posterior.noise_sd().ok()).map(T::to_f64),
        "dof": posterior.map(|posterior| posterior.dof().to_f64()),
        "ln_evidence": model.ln_evidence().ok().map(T::to_f64),
        "at": at,
        "forecast": model.predictive(&at.map(T::of)).ok().map(|p| wide(&[p.location(), p.scale()])),
        "snapshot": hex::encode(model.save(&mut [0; 1024]).unwrap()),
    });
    println!("{line}");
}

fn phases<T: Real>() {
    type Features = fn(u32) -> [f64; 3];
    let centred: Features = |step| [1.0, wobble(step, 0), wobble(step, 1)];
    let offset: Features = |step| [1.0, 5000.0 + wobble(step, 0), wobble(step, 1)];
    let constant_last: Features = |step| [wobble(step, 0), 1.0, 5000.0 + wobble(step, 1)];
    let resting: Features = |step| [1.0, wobble(step.min(500), 0), wobble(step.min(500), 1)];
    let learned = |worth| Noise::learned(T::of(0.1), T::of(worth));
    let loose = Prior::isotropic(T::of(100.0), learned(3.0));
    let known = Prior::isotropic(T::of(100.0), Noise::known(T::of(0.1)));
    let coupling = [0.0, 0.5, -2.0, 0.0, 0.25, 0.0].map(T::of);
    let mean = [2.0, 0.5, -1.0].map(T::of);
    let sure = Prior::factored(mean, [T::of(0.01); 3], coupling, learned(1000.0));
    let (flat, never, window) = (Prior::flat(Noise::Unknown), Forgetting::None, Forgetting::window);
    for (name, prior, forgetting, features, steps) in [
        ("unstarted", sure, window(200), centred, 0),
        ("unidentified", flat, never, centred, 2),
        ("flat", flat, never, centred, 40),
        ("first readings", loose, never, centred, 2),
        ("quick", loose, never, centred, 1000),
        ("known noise", known, never, centred, 1000),
        ("weighted", sure, never, centred, 300),
        ("quick, forgetting", loose, Forgetting::factor(T::of(0.995)), centred, 1111),
        ("guarded", loose, never, offset, 20_001),
        ("guarded, forgetting", loose, window(200), offset, 3001),
        ("careful", loose, never, constant_last, 3000),
        ("idle", loose, window(200), resting, 20_000),
        ("prior owed", sure, window(200), centred, 1000),
    ] {
        let mut model = Regression::<T, 3>::deferred(prior, forgetting);
        let mut step = 0;
        while step < steps || (name == "prior owed" && schedule(&model).1 != 2) {
            let x = features(step);
            let reading = T::of(2.0 * x[0] + 0.5 * x[1] - x[2] + 0.17 * wobble(step, 2));
            let weight = if name == "weighted" { 2.0 + wobble(step, 3) } else { 1.0 };
            model.observe_weighted(&x.map(T::of), reading, T::of(weight)).unwrap();
            step += 1;
        }
        print(name, &model, features(7).map(|x| T::of(x).to_f64()));
    }
}

fn main() {
    phases::<f32>();
    phases::<f64>();
}
